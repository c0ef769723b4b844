#pragma once

#include <optional>

#include "ir/attributes.h"
#include "ir/graph.h"

namespace quantc::codegen {

inline size_t last_axis(const Value* value) {
  return std::max<size_t>(value->shape().size(), 1) - 1;
}

/// The strides of a dense tensor in which `axis` comes last: for axis 1, channels-last.
Ints strides_along(const Shape& shape, size_t axis);

/// Whether the elements adjoin along `axis`.
inline bool runs_along(const Shape& shape, const Ints& strides, size_t axis) {
  return shape.empty() || shape[axis] == 1 || strides[axis] == 1;
}

/// If the tensor is a matrix whose rows run along `axis` and follow the
/// other axes in order.
std::optional<int> stride_between_rows(const Shape& shape, const Ints& strides, size_t axis);

/// The same elements under the shape `to`, if strides can express that.
std::optional<Ints> reshaped_strides(const Shape& from, const Ints& strides, const Shape& to);

}  // namespace quantc::codegen
