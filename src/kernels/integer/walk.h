#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

/// An order in which to visit the elements of an output and of one or two inputs, each with strides
/// of its own. Blocks of rows and columns keep a transposition within the cache.
struct Walk {
  static constexpr int kTensors = 3;  ///< The output comes first.
  static constexpr int kBlockRows = 16;
  static constexpr int kBlockColumns = 4096;
  using Offsets = int[kTensors];

  Strides outer[kTensors];
  int rows;
  int columns;
  Offsets row_strides;
  Offsets column_strides;

  int blocks() const {
    return outer[0].count() * ceil_div(columns, kBlockColumns) * ceil_div(rows, kBlockRows);
  }

  /// Calls `body(offsets, length)` for each of the task's runs along the columns.
  template <class Body>
  QUANTC_INLINE void for_each_run(const Task& task, Body body) const {
    const int down = ceil_div(rows, kBlockRows);
    const int across = ceil_div(columns, kBlockColumns);
    const Range mine = task.share(blocks());
    for (int block = mine.begin; block < mine.end; ++block) {
      const int row = block % down * kBlockRows;
      const int column = block / down % across * kBlockColumns;
      Offsets at;
      for (int i = 0; i < kTensors; ++i)
        at[i] = outer[i].offset(block / down / across) + row * row_strides[i] +
                column * column_strides[i];
      for (int left = std::min(kBlockRows, rows - row); left > 0; --left) {
        body(at, std::min(kBlockColumns, columns - column));
        for (int i = 0; i < kTensors; ++i) at[i] += row_strides[i];
      }
    }
  }
};

}  // namespace QUANTC_KERNELS
