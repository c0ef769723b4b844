#pragma once

#include "kernels/cuda/output.h"
#include "kernels/integer/walk.h"

namespace QUANTC_KERNELS::cuda {

/// Where one of a walk's runs starts in each tensor.
template <class TheWalk>
struct WalkRunOf {
  int at[TheWalk::kTensors];
  int valid;
};
using WalkRun = WalkRunOf<Walk>;

constexpr const Walk& walk_of(const Walk& walk) { return walk; }
template <class Params>
constexpr const auto& walk_of(const Params& params) {
  return params.walk;
}

template <class Params>
struct WalkParams {
  Params own;
  Divisor runs;
  Divisor rows;
};

/// Gives each thread a run of `Length` columns, for
/// `Body::run(const Params&, const Buffers&, const WalkRun&)`.
template <class Body, class Params, int Length>
struct Walker : Kernel<> {
  static QUANTC_GPU void run(const WalkParams<Params>& p, const Buffers& buffers, int item) {
    const auto& walk = walk_of(p.own);
    using TheWalk = std::remove_cvref_t<decltype(walk)>;
    const auto [line, index] = p.runs.divide(item);
    const auto [plane, row] = p.rows.divide(line);
    WalkRunOf<TheWalk> run{{}, walk.columns - index * Length};
    QUANTC_UNROLL for (int i = 0; i < TheWalk::kTensors; ++i) {
      run.at[i] = offset_in(walk.outer[i], plane) + row * walk.row_strides[i] +
                  index * Length * walk.column_strides[i];
    }
    Body::run(p.own, buffers, run);
  }
};

template <class Body, int Length = kRun, class Params>
void start_walk(const Params& params, const Launch& launch) {
  const auto& walk = walk_of(params);
  const int runs = ceil_div(walk.columns, Length);
  const int items = walk.outer[0].count() * walk.rows * runs;
  if (items == 0) return;
  start<Walker<Body, Params, Length>>(WalkParams<Params>{params, Divisor(runs), Divisor(walk.rows)},
                                      items, launch);
}

}  // namespace QUANTC_KERNELS::cuda
