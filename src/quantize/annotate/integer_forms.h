#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc::quantization {

/// How a float node would run between 8-bit tensors.
struct IntegerForm {
  Values rounded;  ///< The inputs that it reads as quantized values.
  Values fused;    ///< Those that reach it unrounded, within one kernel.
  /// A layer or its epilogue, which is integer whatever reads its result.
  bool always = false;
  /// The axis along which it applies a constant to its rounded input, if that is what it does.
  std::optional<size_t> affine_axis = {};
};

struct IntegerForms {
  std::unordered_map<const Node*, IntegerForm> by_node;
  /// After their epilogues, each with its layer.
  std::unordered_map<const Value*, const Node*> layer_results;
  /// Results after which a layer's epilogue could still apply a scale to each channel.
  std::unordered_set<const Value*> takes_channel_scales;
  std::vector<Node*> stream_adds;  ///< Left in float for a LayerNormalization's sake.
};

/// A Conv, ConvTranspose, Gemm or MatMul whose weights and bias are float constants.
bool is_weighted_layer(const Node& node);

/// Works forwards from the layers, as realize will: each kernel absorbs what it can, and what
/// follows it gets a kernel of its own. The `excluded` nodes get no form.
IntegerForms find_integer_forms(Graph& graph, const std::unordered_set<const Node*>& excluded,
                                const Scheme& scheme);

}  // namespace quantc::quantization
