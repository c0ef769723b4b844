#pragma once

#include "driver/model.h"
#include "driver/settings.h"
#include "quantize/analysis/judge.h"
#include "quantize/calibrate/calibrate.h"
#include "quantize/write/apply_recipe.h"

namespace quantc::driver {

/// How a float model is to be quantized.
struct QuantizationPlan {
  quantization::Scheme scheme;
  quantization::Calibration calibration = {};  ///< Empty if the scheme needs no data.
  bool from_cache = false;
  std::string preprocess = {};  ///< JSON, or empty.
  std::optional<quantization::CalibrationData> data = {};
  std::optional<quantization::Score> score = {};  ///< If it is known yet.

  quantization::Prepared prepare(const Model& model) const {
    return {model.graph, calibration.input_shapes, calibration.recipe, scheme};
  }
};

/// Refuses options that leave calibration without a source, or give it one that it would ignore.
void check_calibration_source(const QuantizationOptions& options,
                              const quantization::Scheme& scheme);

/// Calibrates a float model, or reads the cache. `floor` stands in for Scheme::least_sqnr_db.
QuantizationPlan plan_quantization(Model& model, const QuantizationOptions& options,
                                   std::optional<double> floor = std::nullopt);

/// The model's graph in QDQ form, with our metadata.
Graph quantized_graph(const Model& model, const QuantizationPlan& plan);

}  // namespace quantc::driver
