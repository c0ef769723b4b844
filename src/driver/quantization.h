#pragma once

#include "driver/model.h"
#include "quantize/apply_recipe.h"

namespace quantc {

/// Stands in for an open dimension where only the share of int8 work is wanted.
inline constexpr int64_t kAssumedExtent = 256;

/// How a float model is to be quantized.
struct QuantizationPlan {
  Scheme scheme;
  Calibration calibration = {};  ///< Empty if the scheme needs no data.
  bool from_cache = false;
  std::string preprocess = {};  ///< JSON, or empty.

  Prepared prepare(const Model& model) const {
    return {model.graph, calibration.input_shapes, calibration.recipe, scheme};
  }
};

/// Refuses options that leave calibration without a source, or give it one that it would ignore.
void check_calibration_source(const QuantizationOptions& options, const Scheme& scheme);

/// Calibrates a float model, or reads the cache.
QuantizationPlan plan_quantization(Model& model, const QuantizationOptions& options);

/// The model's graph in QDQ form, with our metadata.
Graph quantized_graph(const Model& model, const QuantizationPlan& plan);

}  // namespace quantc
