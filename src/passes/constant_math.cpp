#include "passes/constant_math.h"

#include <algorithm>
#include <cmath>

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/operator.h"

namespace quantc::passes {

std::optional<float> single_number(const Value* value) {
  const Tensor* tensor = float_constant(value);
  return tensor != nullptr && tensor->count() == 1 ? std::optional(tensor->values<float>()[0])
                                                   : std::nullopt;
}

Tensor apply_binary(const std::string& op, const Tensor& a, const Tensor& b) {
  return evaluate_once(op, {a, b});
}

Tensor apply_pointwise(const Node& node, const std::vector<std::optional<Tensor>>& operands) {
  Graph scratch;
  Builder build(scratch);
  Values inputs;
  std::vector<const Tensor*> tensors;
  for (const std::optional<Tensor>& operand : operands) {
    inputs.push_back(operand
                         ? build.constant(operand->count() == 1 ? operand->reshaped({}) : *operand)
                         : nullptr);
    tensors.push_back(operand ? inputs.back()->constant() : nullptr);
  }
  return evaluate(*build.add(node.op, inputs, node.attributes)->producer(), tensors).at(0);
}

bool all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<float>(),
                             [](float value) { return std::isfinite(value); });
}

bool all_equal_to(const Tensor& tensor, float number) {
  return std::ranges::all_of(tensor.values<float>(), [=](float value) { return value == number; });
}

bool holds_mask(const Tensor& tensor) {
  return std::ranges::any_of(tensor.values<float>(),
                             [](float value) { return value <= kHighestSentinel; });
}

}  // namespace quantc::passes
