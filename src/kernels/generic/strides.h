#pragma once

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// A shape, and a way to go through another tensor along it. A stride of 0 broadcasts.
struct Strides {
  int rank = 0;
  int extents[kMaxRank] = {};
  int strides[kMaxRank] = {};

  constexpr int count() const {
    int product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= extents[axis];
    return product;
  }
  /// Where the element at row-major `index` lies in the other tensor.
  constexpr int offset(int index) const {
    int result = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      result += index % extents[axis] * strides[axis];
      index /= extents[axis];
    }
    return result;
  }
  constexpr int row_length() const { return rank == 0 ? 1 : extents[rank - 1]; }
  constexpr int row_stride() const { return rank == 0 ? 0 : strides[rank - 1]; }
};

/// Calls `body(index, length)` for each run of `range` that stays within one innermost row.
template <class Body>
constexpr void for_each_run(const Strides& strides, Range range, Body body) {
  const int row = strides.row_length();
  for (int index = range.begin; index < range.end;) {
    const int rest_of_row = row - index % row;
    const int length = rest_of_row < range.end - index ? rest_of_row : range.end - index;
    body(index, length);
    index += length;
  }
}

}  // namespace QUANTC_KERNELS
