#pragma once

#include <optional>

#include "ops/trace.h"

namespace quantc::codegen {

inline size_t last_axis(const Value* value) {
  return std::max<size_t>(value->shape().size(), 1) - 1;
}

/// In the one form that those have which the conditions make equal.
Dims dims_in(const OpenAxes& open, const Value* value);

/// The strides of a dense tensor in which `axis` comes last: for axis 1, channels-last.
Dims strides_along(const Dims& shape, size_t axis);

// These hold at every shape.

/// Whether the elements adjoin along `axis`.
inline bool runs_along(const Dims& shape, const Dims& strides, size_t axis) {
  return shape.empty() || shape[axis].is(1) || strides[axis].is(1);
}

/// If the tensor is a matrix whose rows run along `axis` and follow the other axes in order.
std::optional<Dim> stride_between_rows(const Dims& shape, const Dims& strides, size_t axis);

/// The same elements under the shape `to`, if strides can express that.
std::optional<Dims> reshaped_strides(const Dims& from, const Dims& strides, const Dims& to);

/// The elements in their order, as axes that each lie within one of some shape's. So it can say
/// what that shape's own strides cannot, such as that its channels take turns between two places.
struct SplitAxes {
  Dims extents;
  Dims strides;
  std::vector<size_t> owners;  ///< The axis of the shape that each is a part of.

  static SplitAxes of(const Dims& shape, const Dims& strides);
  /// None if the axes of the two shapes do not divide each other.
  std::optional<SplitAxes> reshaped(const Dims& to) const;
  SplitAxes transposed(const Ints& order) const;
  /// Those of these parts in a tensor whose own axes have `whole`.
  Dims strides_within(const Dims& whole) const;
  /// For the shape's own axes, if none has several parts.
  std::optional<Dims> whole_strides(const Dims& shape) const;
};

}  // namespace quantc::codegen
