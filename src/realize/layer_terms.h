#pragma once

#include "ops/layer.h"
#include "realize/rules.h"

namespace quantc::realize {

/// A layer in real units: (sum + bias) * sum_scale + real_bias, for each output channel.
struct LayerTerms {
  Tensor weights;  ///< Quantized values, as the node holds them.
  std::vector<int32_t> weight_zero_points;
  std::vector<double> sum_scales;
  std::vector<int32_t> bias;
  std::vector<double> real_bias;
};

/// Replaces a layer's `node`, which `last` ends so far, and whatever else its epilogue can absorb.
/// `layer` says where the data comes from.
Refusal form_layer(Graph& graph, const Node& node, const LayerAxes& axes, Node& last,
                   LayerTerms terms, IntLayer layer);

}  // namespace quantc::realize
