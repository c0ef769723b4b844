#pragma once

#include "kernels/cuda/output.h"
#include "kernels/integer/walk.h"

namespace QUANTC_KERNELS::cuda {

constexpr int runs_in(int elements) { return (elements + kRun - 1) / kRun; }

/// Where one of a walk's runs starts in each tensor.
struct WalkRun {
  int at[Walk::kTensors];
  int valid;
};

constexpr const Walk& walk_of(const Walk& walk) { return walk; }
template <class Params>
constexpr const Walk& walk_of(const Params& params) {
  return params.walk;
}

template <class Params>
struct WalkParams {
  Params own;
  Divisor runs;
  Divisor rows;
};

/// Gives each thread one run, for `Body::run(const Params&, const Buffers&, const WalkRun&)`.
template <class Body, class Params>
struct Walker : Kernel<> {
  static QUANTC_GPU void run(const WalkParams<Params>& p, const Buffers& buffers, int item) {
    const Walk& walk = walk_of(p.own);
    const auto [line, index] = p.runs.divide(item);
    const auto [plane, row] = p.rows.divide(line);
    WalkRun run{{}, walk.columns - index * kRun};
    QUANTC_UNROLL for (int i = 0; i < Walk::kTensors; ++i) {
      const Strides& outer = walk.outer[i];
      run.at[i] = (outer.rank == 1 ? plane * outer.strides[0] : outer.offset(plane)) +
                  row * walk.row_strides[i] + index * kRun * walk.column_strides[i];
    }
    Body::run(p.own, buffers, run);
  }
};

template <class Body, class Params>
void start_walk(const Params& params, const Launch& launch) {
  const Walk& walk = walk_of(params);
  const int runs = runs_in(walk.columns);
  const int items = walk.outer[0].count() * walk.rows * runs;
  if (items == 0) return;
  start<Walker<Body, Params>>(WalkParams<Params>{params, Divisor(runs), Divisor(walk.rows)}, items,
                              launch);
}

}  // namespace QUANTC_KERNELS::cuda
