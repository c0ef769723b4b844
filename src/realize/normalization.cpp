#include <algorithm>

#include "ops/builder.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "qdq/patterns.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

bool comes_from_integer_operator(const Value* value) {
  while (value->producer() != nullptr && qdq::only_moves_values(*value->producer()))
    value = value->producer()->input(0);
  return value->producer() != nullptr && is_integer_operator(value->producer()->op);
}

/// LayerNormalization's scale or shift, for each position of the last axis.
std::optional<std::vector<double>> row_terms(const Node& node, size_t position) {
  const Value* x = node.input(0);
  const auto tensor = node.input(position) != nullptr ? qdq::stored_tensor(node.input(position))
                                                      : Tensor::scalar(0.0F);
  if (!tensor || !varies_only_along(tensor->shape(), x->rank(), x->shape().size() - 1))
    return std::nullopt;
  const std::vector<float> terms = per_channel(*tensor, x->shape().back());
  return std::vector<double>(terms.begin(), terms.end());
}

}  // namespace

Refusal realize_softmax(Graph& graph, Node& node) {
  Value* input = node.input(0);
  const auto quantized = qdq::quantized_behind(input);
  const Ending ending = follow_to_end(node, qdq::Epilogue::of_softmax());
  if (!quantized && !comes_from_integer_operator(input) && ending.format.dtype == DType::kF32)
    return kFloatInput;
  const size_t axis = normalize_axis(node.attributes.integer("axis", -1), input->rank());
  if (input->shape()[axis] > kLongestSoftmax) return kSumsOverflow;
  const float scale = quantized ? quantized->qparams.scale : 1;
  if (!ending.in_steps({scale})) return kFarScales;
  replace_with_integer(graph, node, ending, kIntSoftmax, {quantized ? quantized->value : input},
                       {{"axis", static_cast<int64_t>(axis)},
                        {"input_scale", scale},
                        {"output_scale", ending.scale}});
  return std::nullopt;
}

Refusal realize_layer_norm(Graph& graph, Node& node) {
  const auto input = qdq::quantized_behind(node.input(0));
  if (!input) return kFloatInput;
  const Shape& shape = input->value->shape();
  const auto scales = row_terms(node, 1);
  const auto shifts = row_terms(node, 2);
  if (normalize_axis(node.attributes.integer("axis", -1), input->value->rank()) + 1 !=
          shape.size() ||
      !scales || !shifts || shape.back() == kUnknown)
    return "it does not run along the last axis with constant terms";
  if (shape.back() > kMostProducts) return kSumsOverflow;
  const float epsilon = node.attributes.real("epsilon", 1e-5F);
  const Ending ending = follow_to_end(node);
  const auto multipliers = ending.in_steps(*scales);
  const auto addends = ending.in_steps(*shifts);
  if (!multipliers || !addends || !std::isfinite(input->qparams.scale / std::sqrt(epsilon)))
    return kFarScales;
  Builder build(graph, node);
  replace_with_integer(graph, node, ending, kIntLayerNorm,
                       {input->value, build.constant(Tensor::list(*multipliers), "multipliers"),
                        build.constant(Tensor::list(*addends), "addends")},
                       {{"epsilon", epsilon}, {"input_scale", input->qparams.scale}});
  return std::nullopt;
}

}  // namespace quantc::realize
