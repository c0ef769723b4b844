#pragma once

#include "driver/model.h"
#include "quantize/scheme.h"

namespace quantc {

/// Stands in for an open dimension where only the share of int8 work is wanted.
inline constexpr int64_t kAssumedExtent = 256;

struct QuantizationOutcome {
  std::string method;
  size_t samples = 0;
  bool from_cache = false;
  std::string preprocess;            ///< JSON, or empty.
  std::vector<Shape> sample_shapes;  ///< Of the first feed; empty if there was no data.
};

/// Refuses options that leave calibration without a source, or give it one that it would ignore.
void check_calibration_source(const QuantizationOptions& options, const Scheme& scheme);

/// Annotates and calibrates a float model, leaving its graph in QDQ form with our metadata.
QuantizationOutcome quantize_model(Model& model, const QuantizationOptions& options);

}  // namespace quantc
