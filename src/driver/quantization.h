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
  bool appends_boxes = false;

  quantization::Prepared prepare(const Model& model) const {
    return {model.graph, calibration.input_shapes, calibration.recipe, scheme};
  }
};

/// Refuses options that leave calibration without a source, or give it one that it would ignore.
void check_calibration_source(const QuantizationOptions& options,
                              const quantization::Scheme& scheme);

/// A cache may be from when `--preprocess yolo` meant Pillow's bilinear filter, and then says so.
InputOptions as_the_cache_was_made(InputOptions input, const QuantizationOptions& options);

/// Calibrates a float model, or reads the cache. `floor` stands in for Scheme::least_sqnr_db.
QuantizationPlan plan_quantization(Model& model, const QuantizationOptions& options,
                                   std::optional<double> floor = std::nullopt,
                                   const std::string& target = "host");

/// The model's graph in QDQ form, with our metadata.
Graph quantized_graph(const Model& model, const QuantizationPlan& plan);
/// The same as a file, with --boxes applied.
std::string quantized_file(const Model& model, const QuantizationPlan& plan);

}  // namespace quantc::driver
