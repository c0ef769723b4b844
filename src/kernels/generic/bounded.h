#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/common/task.h"
#include "kernels/generic/lines.h"
#include "kernels/generic/strides.h"

// For tensors that are held at a bound, of which a run finds only a part to be real. The sizes that
// they read are clamped, so that no data can make them leave their buffers.

namespace QUANTC_KERNELS {

struct TakeParams {
  Lines input;
  int length;  ///< Of the output's lines.
  int step;
};

/// See ops::kTake.
template <class T>
QUANTC_PORTABLE void take(const TakeParams& p, const Task& task) {
  const auto [outer, extent, inner] = p.input;
  const int64_t first = std::clamp<int64_t>(*task.input<int64_t>(1), INT32_MIN, INT32_MAX);
  const int64_t count = std::clamp<int64_t>(*task.input<int64_t>(2), 0, extent);
  const T* filler = task.input<T>(4);
  const Range rows = task.share(outer * p.length);
  for (int row = rows.begin; row < rows.end;) {
    const T* line = task.input<T>(0) + row / p.length * extent * inner;
    for (int i = row % p.length; i < p.length && row < rows.end; ++i, ++row) {
      const int64_t wanted = first + int64_t{i} * p.step;
      const int64_t source = std::max<int64_t>(std::min(wanted, count - 1), 0);
      const bool is_filled = filler != nullptr && (source != wanted || count == 0);
      T* output = task.output<T>() + row * inner;
      for (int j = 0; j < inner; ++j) output[j] = is_filled ? *filler : line[source * inner + j];
    }
  }
}

struct RepackParams {
  Strides input;  ///< Both are dense at their bounds.
  Strides output;
};

/// See ops::kRepack.
template <class T>
QUANTC_PORTABLE void repack(const RepackParams& p, const Task& task) {
  const auto real_extent = [&](int shape, const Strides& bounds, int axis) {
    return std::clamp<int64_t>(task.input<int64_t>(shape)[axis], 1, bounds.extents[axis]);
  };
  const Range range = task.share(p.output.count());
  for (int i = range.begin; i < range.end; ++i) {
    int64_t position = 0;
    for (int axis = 0; axis < p.output.rank; ++axis) {
      position = position * real_extent(2, p.output, axis) +
                 i / p.output.strides[axis] % p.output.extents[axis];
    }
    int64_t source = 0;
    for (int axis = p.input.rank - 1; axis >= 0; --axis) {
      source += position % real_extent(1, p.input, axis) * p.input.strides[axis];
      position /= real_extent(1, p.input, axis);
    }
    task.output<T>()[i] = task.input<T>(0)[source];
  }
}

/// Gives the coordinates of what is not zero, a row for each axis, and their count. One task.
template <class T>
QUANTC_PORTABLE void list_non_zero(const Strides& p, const Task& task) {
  if (task.index > 0) return;
  const int bound = p.count();
  auto* coordinates = task.output<int64_t>();
  int found = 0;
  for (int i = 0; i < bound; ++i) {
    if (task.input<T>(0)[i] == 0) continue;
    for (int axis = 0; axis < p.rank; ++axis)
      coordinates[axis * bound + found] = i / p.strides[axis] % p.extents[axis];
    ++found;
  }
  for (int axis = 0; axis < p.rank; ++axis)
    std::memset(coordinates + axis * bound + found, 0, sizeof(int64_t) * (bound - found));
  *task.output<int64_t>(1) = found;
}

}  // namespace QUANTC_KERNELS
