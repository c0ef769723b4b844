#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

/// An order in which to visit the elements of an output and of its inputs, each with strides of its
/// own. Tasks share out blocks of rows and columns.
template <int Tensors>
struct WalkOf {
  static constexpr int kTensors = Tensors;  ///< The output comes first.
  static constexpr int kBlockRows = 16;
  static constexpr int kBlockColumns = 4096;
  using Offsets = int[kTensors];

  Strides outer[kTensors];
  int rows;
  int columns;
  Offsets row_strides;
  Offsets column_strides;

  /// Calls `body(offsets, rows, columns)` for each stack of the task's blocks.
  template <class Body>
  QUANTC_INLINE void for_each_stack(const Task& task, Body body) const {
    const int down = ceil_div(rows, kBlockRows);
    const int across = ceil_div(columns, kBlockColumns);
    const Range mine = task.share(outer[0].count() * across * down);
    if (mine.size() == 0) return;
    int row = mine.begin % down * kBlockRows;
    int column = mine.begin / down % across * kBlockColumns;
    int plane = mine.begin / down / across;
    Offsets origin = {};
    int even_planes = 0;  // that follow at one stride, and so need no division
    for (int left = mine.size(); left > 0; row = 0) {
      if (even_planes == 0) {
        for (int i = 0; i < kTensors; ++i) origin[i] = outer[i].offset(plane);
        even_planes = outer[0].row_length() - plane % outer[0].row_length();
      }
      const int blocks = std::min(left, down - row / kBlockRows);
      Offsets at;
      for (int i = 0; i < kTensors; ++i)
        at[i] = origin[i] + row * row_strides[i] + column * column_strides[i];
      body(at, std::min(blocks * kBlockRows, rows - row),
           std::min(kBlockColumns, columns - column));
      left -= blocks;
      column = columns - column > kBlockColumns ? column + kBlockColumns : 0;
      if (column > 0) continue;
      ++plane;
      --even_planes;
      for (int i = 0; i < kTensors; ++i) origin[i] += outer[i].row_stride();
    }
  }

  /// Calls `body(offsets, length)` for each of the task's runs along the columns.
  template <class Body>
  QUANTC_INLINE void for_each_run(const Task& task, Body body) const {
    for_each_stack(
        task, [&](Offsets & at, int height, int length) __attribute__((always_inline)) {
          for (; height > 0; --height) {
            body(at, length);
            for (int i = 0; i < kTensors; ++i) at[i] += row_strides[i];
          }
        });
  }
};

using Walk = WalkOf<3>;

}  // namespace QUANTC_KERNELS
