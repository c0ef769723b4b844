#include <cmath>

#include "ops/clamp.h"
#include "passes/constant_math.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

/// x - c is x + (-c), and x / c is x * (1 / c).
Value* invert_constant(Builder& build, const Node& node) {
  const Tensor* constant = float_constant(node.input(1));
  if (constant == nullptr) return nullptr;
  const bool is_sub = node.op == "Sub";
  const Tensor inverse = apply_binary(node.op, Tensor::scalar(is_sub ? 0.0F : 1.0F), *constant);
  if (!is_sub && !std::ranges::all_of(inverse.values<float>(),
                                      [](float value) { return std::isnormal(value); }))
    return nullptr;
  return build.add(is_sub ? "Add" : "Mul", {node.input(0), build.constant(inverse)});
}

/// (x + a) + b, (x * a) * b, and (x + a) * b, which moves the factor towards a layer that absorbs
/// it.
Value* merge_constants(Builder& build, const Node& node, const Tensor& outer) {
  const Node* inner = node.input(0)->producer();
  if (inner == nullptr || node.input(0)->only_user() == nullptr) return nullptr;
  const Tensor* constant = float_constant(inner->input(1));
  if (constant == nullptr || (inner->op != node.op && inner->op != "Add")) return nullptr;
  const Tensor merged = apply_binary(node.op, *constant, outer);
  if (!all_finite(merged) || merged.count() > std::max(constant->count(), outer.count()))
    return nullptr;
  Value* x =
      inner->op == node.op ? inner->input(0) : build.add("Mul", {inner->input(0), node.input(1)});
  return build.add(inner->op, {x, build.constant(merged)});
}

/// clip(x, a, b) * k is clip(x * k, a * k, b * k), whose factor a layer before it can absorb.
Value* scale_before_clip(Builder& build, const Node& node) {
  const Node* clip =
      node.input(0)->only_user() != nullptr ? produced_by(node.input(0), "Clip") : nullptr;
  const auto bounds = clip != nullptr ? clamp_bounds(*clip) : std::nullopt;
  const float factor = single_number(node.input(1)).value_or(0);
  if (node.op != "Mul" || !bounds || !std::isnormal(factor) || factor < 0) return nullptr;
  return build.add("Clip",
                   {build.add("Mul", {clip->input(0), node.input(1)}),
                    build.scalar(bounds->low * factor), build.scalar(bounds->high * factor)});
}

/// Attention scales its factors; scaling their product instead costs no rounding.
Value* scale_after_product(Builder& build, const Node& node) {
  Values factors = node.inputs();
  if (std::ranges::any_of(factors, &Value::constant)) return nullptr;
  float scale = 1;
  const auto sole = [](const Value* value, const char* op) {
    return value->only_user() != nullptr ? produced_by(value, op) : nullptr;
  };
  for (Value*& factor : factors) {
    const Node* transpose = sole(factor, "Transpose");
    const Node* scaling = sole(transpose != nullptr ? transpose->input(0) : factor, "Mul");
    const auto number = scaling != nullptr ? single_number(scaling->input(1)) : std::nullopt;
    if (!number || scaling->input(0)->rank() != factor->rank() || !std::isnormal(scale * *number))
      continue;
    scale *= *number;
    factor = scaling->input(0);
    if (transpose != nullptr) factor = build.add("Transpose", {factor}, transpose->attributes);
  }
  if (factors == node.inputs()) return nullptr;
  return build.add("Mul", {build.add("MatMul", factors), build.scalar(scale)});
}

Value* simplify_add_or_mul(Builder& build, const Node& node) {
  Value* x = node.input(0);
  if (x->constant() != nullptr) return build.add(node.op, {node.input(1), x});
  if (node.op == "Add" && x == node.input(1)) return build.add("Mul", {x, build.scalar(2)});
  const Tensor* constant = float_constant(node.input(1));
  if (constant == nullptr) return nullptr;
  if (x->shape() == node.output()->shape() && all_equal_to(*constant, node.op == "Add" ? 0 : 1))
    return x;
  Value* merged = merge_constants(build, node, *constant);
  return merged != nullptr ? merged : scale_before_clip(build, node);
}

/// A clamp that cannot change what reaches it.
Value* drop_clamp(const Node& node, ClampBounds bounds) {
  ClampBounds reach{-INFINITY, INFINITY};
  if (const Node* producer = node.input(0)->producer())
    reach = clamp_bounds(*producer).value_or(reach);
  return bounds.low <= reach.low && reach.high <= bounds.high ? node.input(0) : nullptr;
}

/// Moves alpha into the weights and beta into the bias.
Value* unscale_gemm(Builder& build, const Node& node) {
  Values inputs = node.inputs();
  Attributes attributes = node.attributes;
  for (const auto& [name, position] : {std::pair{"alpha", size_t{1}}, {"beta", 2}}) {
    const float factor = attributes.real(name, 1);
    const Tensor* constant = float_constant(node.input(position));
    if (factor == 1 || constant == nullptr) continue;
    inputs[position] = build.constant(apply_binary("Mul", *constant, Tensor::scalar(factor)));
    attributes.erase(name);
  }
  return inputs != node.inputs() ? build.add("Gemm", inputs, attributes) : nullptr;
}

}  // namespace

Value* simplify_arithmetic(Builder& build, const Node& node) {
  const auto is_constant = [](const Value* input) {
    return input == nullptr || input->constant() != nullptr;
  };
  // The first is exact or shape arithmetic; the second is fold-constant's.
  if (node.output()->dtype() != DType::kF32 || std::ranges::all_of(node.inputs(), is_constant))
    return nullptr;
  if (node.op == "Sub" || node.op == "Div") return invert_constant(build, node);
  if (node.op == "Add" || node.op == "Mul") return simplify_add_or_mul(build, node);
  if (node.op == "MatMul") return scale_after_product(build, node);
  if (node.op == "Gemm") return unscale_gemm(build, node);
  if (const auto bounds = clamp_bounds(node)) return drop_clamp(node, *bounds);
  return nullptr;
}

}  // namespace quantc::passes
