#include <algorithm>

#include "ops/builder.h"
#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "qdq/patterns.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

/// Quantized tensors that lie side by side along an axis, each with a scale of its own.
std::vector<qdq::QuantizedValue> parts_behind(const Value* value, size_t axis) {
  if (const auto whole = qdq::quantized_behind(value)) return {*whole};
  const Node* concat = produced_by(value, "Concat");
  if (concat == nullptr ||
      normalize_axis(concat->attributes.get<int64_t>("axis"), value->rank()) != axis)
    return {};
  std::vector<qdq::QuantizedValue> parts;
  for (const Value* input : concat->inputs()) {
    const auto part = qdq::quantized_behind(input);
    if (!part || (!parts.empty() && part->qparams.dtype != parts[0].qparams.dtype)) return {};
    parts.push_back(*part);
  }
  return parts;
}

/// `node` is arithmetic with a constant along `axis`, or an activation that alone reads `operand`.
Refusal realize_affine(Graph& graph, Node& node, const Value* operand, size_t axis) {
  const std::vector<qdq::QuantizedValue> parts = parts_behind(operand, axis);
  Node* start = qdq::is_arithmetic(node) ? &node : operand->producer();
  if (parts.empty() || start == nullptr) return kFloatInput;
  const auto channels = static_cast<size_t>(operand->shape()[axis]);
  const Ending ending = follow_to_end(*start, qdq::Epilogue::of_affine(axis));
  Affine affine{std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
  if (qdq::is_arithmetic(node)) affine.absorb({&node});
  affine.absorb(ending.affine);
  Values quantized;
  size_t channel = 0;
  for (const auto& [value, qparams] : parts) {
    quantized.push_back(value);
    for (int64_t i = 0; i < value->shape()[axis]; ++i, ++channel) {
      affine.factors[channel] *= qparams.scale;
      affine.addends[channel] -=
          affine.factors[channel] * (qparams.zero_point - quantized_range(qparams.dtype).low);
    }
  }
  const auto multipliers = ending.in_steps(affine.factors);
  const auto addends = ending.in_steps(affine.addends);
  if (!multipliers || !addends) return kFarScales;
  Builder build(graph, ending.last, node.name);
  const Attributes along{{"axis", static_cast<int64_t>(axis)}};
  replace_with_integer(
      graph, node, ending, kIntAffine,
      {quantized.size() == 1 ? quantized[0] : build.add("Concat", quantized, along),
       build.constant(Tensor::list(*multipliers), "multipliers"),
       build.constant(Tensor::list(*addends), "addends")},
      along);
  return std::nullopt;
}

/// Takes the float Mul and Add ahead of a Quantize of one scale, such as an image's normalization,
/// into its `inputs`. The arithmetic stays the same.
void absorb_normalization(Builder build, Values& inputs, Attributes& attributes) {
  Value* input = inputs[0];
  std::optional<size_t> axis;
  const auto take = [&](std::string_view op, float otherwise) {
    const Node* node = input->only_user() != nullptr ? produced_by(input, op) : nullptr;
    const auto step = node != nullptr ? qdq::affine_step(*node) : std::nullopt;
    if (!step || (axis && step->axis && axis != step->axis)) return Tensor::scalar(otherwise);
    if (step->axis) axis = step->axis;
    input = step->operand;
    return step->constant;
  };
  const Tensor addends = take("Add", 0);
  const Tensor factors = take("Mul", 1);
  if (input == inputs[0]) return;
  const auto listed = [&](const Tensor& terms) {
    return build.constant(Tensor::list(per_channel(terms, axis ? input->shape()[*axis] : 1)));
  };
  inputs = {input, listed(*inputs[1]->constant()), listed(factors), listed(addends)};
  if (axis) attributes.set("axis", static_cast<int64_t>(*axis));
}

}  // namespace

Refusal realize_arithmetic(Graph& graph, Node& node) {
  const auto step = qdq::affine_step(node);
  if (step && step->axis) return realize_affine(graph, node, step->operand, *step->axis);
  const auto a = qdq::quantized_behind(node.input(0));
  const auto b = qdq::quantized_behind(node.input(1));
  if (!a || !b) return a || b ? "one of its operands is float" : kFloatInput;
  const double sa = a->qparams.scale;
  const double sb = b->qparams.scale;
  const Ending ending = follow_to_end(node);
  const auto multipliers = ending.in_steps(
      node.op == "Mul" ? std::vector{sa * sb} : std::vector{sa, node.op == "Sub" ? -sb : sb});
  if (!multipliers) return kFarScales;
  replace_with_integer(graph, node, ending, node.op == "Mul" ? kIntMul : kIntAdd,
                       {a->value, b->value},
                       {{"input_zero_points", Ints{a->qparams.zero_point, b->qparams.zero_point}},
                        {"multipliers", *multipliers}});
  return std::nullopt;
}

Refusal realize_activation(Graph& graph, Node& node) {
  const Shape& shape = node.output()->shape();
  const auto longest = static_cast<size_t>(std::ranges::max_element(shape) - shape.begin());
  if (node.input(0)->only_user() == nullptr || node.output()->type.count() == 1 ||
      shape[longest] == kUnknown)
    return "its result is read as float";
  return realize_affine(graph, node, node.input(0), shape.size() > 2 && shape[1] > 1 ? 1 : longest);
}

Refusal realize_quantize(Graph& graph, Node& node) {
  const auto qparams = qdq::qparams_with_one_zero_point(node);
  if (!qparams) return "its scale is not constant, or it has several zero points";
  Attributes attributes;
  if (node.input(1)->type.count() > 1)
    attributes.set("axis", static_cast<int64_t>(normalize_axis(node.attributes.integer("axis", 1),
                                                               node.output()->rank())));
  Value* input = node.input(0);
  ClampBounds reach{-INFINITY, INFINITY};
  while (!attributes.has("axis") && input->only_user() != nullptr && input->producer() != nullptr) {
    const auto bounds = clamp_bounds(*input->producer());
    if (!bounds) break;
    reach = in_sequence(*bounds, reach);
    input = input->producer()->input(0);
  }
  Values inputs{input, node.input(1)};
  if (!attributes.has("axis")) absorb_normalization({graph, node}, inputs, attributes);
  replace_with_integer(graph, node, {&node, qparams->scale, quantized_format(*qparams, reach)},
                       kQuantize, inputs, attributes);
  return std::nullopt;
}

}  // namespace quantc::realize
