#pragma once

#include "kernels/cuda/output.h"
#include "kernels/integer/walk.h"

namespace QUANTC_KERNELS::cuda {

constexpr int runs_in(int elements) { return (elements + kRun - 1) / kRun; }

inline int runs_of(const Walk& walk) {
  return walk.outer[0].count() * walk.rows * runs_in(walk.columns);
}

/// Where one of a walk's runs starts in each tensor.
struct WalkRun {
  int at[Walk::kTensors];
  int valid;

  QUANTC_GPU WalkRun(const Walk& walk, int index) {
    const int line = index / runs_in(walk.columns);
    const int column = index % runs_in(walk.columns) * kRun;
    QUANTC_UNROLL for (int i = 0; i < Walk::kTensors; ++i) at[i] =
        walk.outer[i].offset(line / walk.rows) + line % walk.rows * walk.row_steps[i] +
        column * walk.column_steps[i];
    valid = walk.columns - column;
  }
};

}  // namespace QUANTC_KERNELS::cuda
