#pragma once

#include <functional>
#include <string>

#include "ir/graph.h"

namespace quantc {

/// Null unless `value` is a float32 constant.
inline const Tensor* float_constant(const Value* value) {
  return value != nullptr && value->dtype() == DType::kF32 ? value->constant() : nullptr;
}

/// The broadcasting operator `op` ("Add", "Mul", ...) applied to two tensors.
Tensor apply_binary(const std::string& op, const Tensor& a, const Tensor& b);

bool all_finite(const Tensor& tensor);
bool all_equal_to(const Tensor& tensor, float number);

}  // namespace quantc
