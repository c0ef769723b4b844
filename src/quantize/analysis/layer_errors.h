#pragma once

#include "quantc/summary.h"
#include "quantize/analysis/layer_shape.h"
#include "quantize/analysis/sensitivity.h"

namespace quantc::quantization {

/// How many the commands measure on.
inline constexpr size_t kFeedsForLayerErrors = 32;

struct MeasuredLayer {
  LayerError error;
  std::string result;  ///< The names of its output and its data in the float graph.
  std::string data;
  target::LayerShape shape;
};

/// Compares the int8 layers of a QDQ graph, ours or another tool's, with those of the same names in
/// the float graph, rescaled alike. The costliest layer comes first. The first few
/// shares are what it gains to take that layer's rounding away; the others are estimates.
std::vector<MeasuredLayer> measure_layers(const Graph& rescaled, const Graph& quantized,
                                          std::span<const Tensors> feeds);

}  // namespace quantc::quantization
