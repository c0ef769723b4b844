#include <algorithm>

#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "passes/constant_math.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

struct Reduction {
  Value* input;
  int64_t axis;

  bool operator==(const Reduction&) const = default;
};

/// If `value` is `op` over one axis, which it keeps.
std::optional<Reduction> reduction_behind(const Value* value, std::string_view op) {
  const Node* node = produced_by(value, op);
  if (node == nullptr || node->attributes.integer("keepdims", 1) == 0) return std::nullopt;
  const Tensor* given = node->input(1) != nullptr ? node->input(1)->constant() : nullptr;
  const Ints axes =
      given != nullptr ? given->as_vector<int64_t>() : node->attributes.get_or("axes", Ints{});
  if (axes.size() != 1) return std::nullopt;
  return Reduction{node->input(0), static_cast<int64_t>(normalize_axis(axes[0], value->rank()))};
}

/// If `value` is x - op(x) along one axis.
std::optional<Reduction> offset_by(const Value* value, std::string_view op) {
  const Node* difference = produced_by(value, "Sub");
  const auto reduction =
      difference != nullptr ? reduction_behind(difference->input(1), op) : std::nullopt;
  return reduction && reduction->input == difference->input(0) ? reduction : std::nullopt;
}

const Value* squared_value(const Value* square) {
  if (const Node* power = produced_by(square, "Pow"))
    return single_number(power->input(1)) == 2 ? power->input(0) : nullptr;
  const Node* product = produced_by(square, "Mul");
  return product != nullptr && product->input(0) == product->input(1) ? product->input(0) : nullptr;
}

/// The numerator and denominator of a / b or a * (1 / b).
std::optional<std::pair<Value*, Value*>> as_quotient(const Node& node) {
  if (node.op == "Div") return std::pair(node.input(0), node.input(1));
  for (Value* factor : node.op == "Mul" ? node.inputs() : Values()) {
    const Node* inverse = factor->producer();
    if (inverse != nullptr && (inverse->op == "Reciprocal" ||
                               (inverse->op == "Div" && single_number(inverse->input(0)) == 1)))
      return std::pair(other_input(node, factor), inverse->inputs().back());
  }
  return std::nullopt;
}

/// (x - mean) / sqrt(mean((x - mean)^2) + epsilon), along the last axis.
Value* spelled_layer_norm(Builder& build, const Value* centred, const Value* deviation) {
  const auto mean = offset_by(centred, "ReduceMean");
  const Node* root = produced_by(deviation, "Sqrt");
  const Node* sum = root != nullptr ? produced_by(root->input(0), "Add") : nullptr;
  if (!mean || sum == nullptr || mean->axis + 1 != centred->rank() ||
      centred->shape().back() == kUnknown)
    return nullptr;
  const auto epsilon = single_number(sum->input(1));
  const auto variance = reduction_behind(sum->input(0), "ReduceMean");
  if (!epsilon || !variance || variance->axis != mean->axis ||
      deviation->rank() != centred->rank() ||
      offset_by(squared_value(variance->input), "ReduceMean") != mean)
    return nullptr;
  Value* ones =
      build.constant(Tensor::list(std::vector<float>(centred->shape().back(), 1)), "scale");
  return build.add("LayerNormalization", {mean->input, ones}, {{"epsilon", *epsilon}});
}

/// exp(x) / sum(exp(x)), with or without the maximum taken off first.
Value* spelled_softmax(Builder& build, const Value* numerator, const Value* denominator) {
  const Node* exponential = produced_by(numerator, "Exp");
  const auto sum = reduction_behind(denominator, "ReduceSum");
  if (exponential == nullptr || !sum || sum->input != numerator) return nullptr;
  const auto peak = offset_by(exponential->input(0), "ReduceMax");
  return build.add("Softmax",
                   {peak && peak->axis == sum->axis ? peak->input : exponential->input(0)},
                   {{"axis", sum->axis}});
}

/// A factor or an addend along the last axis joins LayerNormalization's own.
Value* absorb_into_layer_norm(Builder& build, const Node& node) {
  const Value* result = node.input(0);
  const Node* norm =
      result->only_user() != nullptr ? produced_by(result, "LayerNormalization") : nullptr;
  const Tensor* constant = float_constant(node.input(1));
  if (norm == nullptr || constant == nullptr || result->shape() != node.output()->shape() ||
      !varies_only_along(constant->shape(), result->rank(), result->shape().size() - 1) ||
      !std::ranges::all_of(std::span(norm->inputs()).subspan(1), float_constant))
    return nullptr;
  const Tensor terms = constant->reshaped({static_cast<int64_t>(constant->count())});
  Tensor scale = *norm->input(1)->constant();
  const Tensor shift =
      norm->input(2) != nullptr ? *norm->input(2)->constant() : Tensor(scale.type());
  if (node.op == "Mul") scale = apply_binary("Mul", scale, terms);
  return build.add(norm->op,
                   {norm->input(0), build.constant(scale, "scale"),
                    build.constant(apply_binary(node.op, shift, terms), "shift")},
                   norm->attributes);
}

}  // namespace

Value* simplify_normalization(Builder& build, const Node& node) {
  if (const auto quotient = as_quotient(node)) {
    const auto [numerator, denominator] = *quotient;
    Value* norm = spelled_layer_norm(build, numerator, denominator);
    return norm != nullptr ? norm : spelled_softmax(build, numerator, denominator);
  }
  return node.op == "Mul" || node.op == "Add" ? absorb_into_layer_norm(build, node) : nullptr;
}

}  // namespace quantc::passes
