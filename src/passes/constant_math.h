#pragma once

#include <optional>

#include "ir/graph.h"

namespace quantc::passes {

/// Null unless `value` is a float32 constant.
inline const Tensor* float_constant(const Value* value) {
  return value != nullptr && value->dtype() == DType::kF32 ? value->constant() : nullptr;
}

/// The value of a float32 constant of one element.
std::optional<float> single_number(const Value* value);

/// The broadcasting operator `op` ("Add", "Mul", ...) applied to two tensors.
Tensor apply_binary(const std::string& op, const Tensor& a, const Tensor& b);

/// A pointwise node's operator applied to lists of one length, single numbers and absent inputs.
Tensor apply_pointwise(const Node& node, const std::vector<std::optional<Tensor>>& operands);

bool all_finite(const Tensor& tensor);
bool all_equal_to(const Tensor& tensor, float number);

/// Masks mark positions with -10000, -65504, -3.4e38 or -infinity, perhaps added to a score.
inline constexpr float kHighestSentinel = -9000;
bool holds_mask(const Tensor& tensor);

}  // namespace quantc::passes
