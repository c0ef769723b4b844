#include "qdq/patterns.h"

#include <algorithm>

#include "ops/activation.h"
#include "ops/clamp.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "ops/resize.h"
#include "passes/constant_math.h"

namespace quantc::qdq {
namespace {

const Value* behind_views(const Value* value) {
  while (value->producer() != nullptr && operator_of(*value->producer()).is_view)
    value = value->producer()->input(0);
  return value;
}

bool resizes_by(const Node& node, bool nearest) {
  return node.op == "Resize" && !resize_extrapolates(node) &&
         (node.attributes.get_or<std::string>("mode", "nearest") == "nearest") == nearest;
}

bool pads_with_own_values_or_zeros(const Node& node) {
  const Tensor* filler = passes::float_constant(node.input(2));
  return node.op == "Pad" &&
         (node.input(2) == nullptr || (filler != nullptr && passes::all_equal_to(*filler, 0)));
}

}  // namespace

bool is_stored(const Value* value) {
  const Node* dequantize = produced_by(behind_views(value), "DequantizeLinear");
  if (dequantize == nullptr) return value->constant() != nullptr;
  return is_static(value->shape()) && std::ranges::all_of(dequantize->inputs(), &Value::constant);
}

std::optional<Tensor> stored_tensor(const Value* value) {
  if (!is_stored(value)) return std::nullopt;
  if (value->constant() != nullptr) return *value->constant();
  const Node& dequantize = *behind_views(value)->producer();
  std::vector<const Tensor*> inputs;
  for (const Value* input : dequantize.inputs()) inputs.push_back(input->constant());
  return evaluate(dequantize, inputs).at(0).reshaped(value->shape());
}

bool only_moves_values(const Node& node) {
  const Operator& op = operator_of(node);
  return op.is_view || op.moves_elements || node.op == "MaxPool" || node.op == "GlobalMaxPool" ||
         resizes_by(node, /*nearest=*/true) || pads_with_own_values_or_zeros(node);
}

bool is_average_pool(const Node& node) {
  return node.op == "AveragePool" || node.op == "GlobalAveragePool";
}

bool is_interpolation(const Node& node) {
  if (!resizes_by(node, /*nearest=*/false)) return false;
  const Shape& from = node.input(0)->shape();
  const Shape& to = node.output()->shape();
  return (from.size() == 3 || from.size() == 4) && may_equal(from[0], to[0]) &&
         may_equal(from[1], to[1]);
}

bool is_arithmetic(const Node& node) {
  return (node.op == "Add" || node.op == "Sub" || node.op == "Mul") &&
         node.output()->dtype() == DType::kF32;
}

bool suits_a_table(const Node& node) {
  const bool rounds = node.op == "QuantizeLinear" || node.op == "DequantizeLinear";
  if (!rounds && (!operator_of(node).is_pointwise || operator_of(node).kernel == nullptr))
    return false;
  return std::ranges::all_of(node.inputs(), [&](const Value* input) {
    return input == nullptr ||
           (is_stored(input) ? input->type.count() == 1 : input->shape() == node.output()->shape());
  });
}

std::optional<AffineStep> affine_step(const Node& node) {
  if (!is_arithmetic(node) || is_stored(node.input(0)) == is_stored(node.input(1)))
    return std::nullopt;
  Value* operand = node.input(is_stored(node.input(0)) ? 1 : 0);
  const Shape& shape = other_input(node, operand)->shape();
  const auto varies = [](int64_t extent) { return extent != 1; };
  if (operand->shape() != node.output()->shape() || std::ranges::count_if(shape, varies) > 1)
    return std::nullopt;
  AffineStep step{operand, stored_tensor(other_input(node, operand)).value(), {}};
  if (step.constant.count() == 0 || !passes::all_finite(step.constant) ||
      passes::holds_mask(step.constant))
    return std::nullopt;
  if (const auto found = std::ranges::find_if(shape, varies); found != shape.end())
    step.axis = operand->rank() - (shape.end() - found);
  return step;
}

bool scales_channels(const Node& node, size_t axis) {
  const auto step = node.op == "Mul" ? affine_step(node) : std::nullopt;
  return step && step->axis == axis &&
         std::ranges::all_of(step->constant.values<float>(),
                             [](float channel_scale) { return channel_scale > 0; });
}

std::optional<std::vector<float>> channel_slopes(const Node& node, size_t axis) {
  const auto slopes = node.op == "PRelu" ? stored_tensor(node.input(1)) : std::nullopt;
  const Value* x = node.input(0);
  if (!slopes || !passes::all_finite(*slopes) || slopes->count() == 0 ||
      !varies_only_along(slopes->shape(), x->rank(), axis))
    return std::nullopt;
  return per_channel(*slopes, axis < x->shape().size() ? x->shape()[axis] : 1);
}

bool admits_channel_scales(const Node& last) {
  const auto bounds = clamp_bounds(last);
  return bounds ? bounds->low == 0 && bounds->high > 0 : activation_of(last).has_value();
}

Node* residual_add_after(const Value* result) {
  Node* add = result->only_user();
  if (add == nullptr || add->op != "Add") return nullptr;
  const Value* other = other_input(*add, result);
  return other->shape() == result->shape() && !is_stored(other) ? add : nullptr;
}

Node* bias_add_after(const Value* result, size_t channel_axis) {
  Node* add = result->only_user();
  const auto step = add != nullptr && add->op == "Add" ? affine_step(*add) : std::nullopt;
  return step && step->axis.value_or(channel_axis) == channel_axis ? add : nullptr;
}

}  // namespace quantc::qdq
