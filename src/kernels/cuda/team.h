#pragma once

#include "kernels/cuda/launch.h"

namespace QUANTC_KERNELS::cuda {

/// The threads that take one item together.
template <int Threads>
struct Team : Kernel<Threads, (Threads > kWarpThreads ? Threads / kWarpThreads * 8 : 0)> {
  static QUANTC_GPU int member() { return thread_index() % Threads; }

  /// Gives every member the combination of all their values. A warp combines its halves, then the
  /// halves of those, and so on.
  template <class T, class Combine>
  static QUANTC_GPU T combined(T value, Combine combine) {
    if constexpr (Threads > 1) {
      QUANTC_UNROLL for (int half = kWarpThreads / 2; half > 0; half /= 2) value =
          combine(value, exchange_lanes(value, half));
    }
    if constexpr (Threads > kWarpThreads) {
      T* of_warps = reinterpret_cast<T*>(shared_memory());
      if (member() % kWarpThreads == 0) of_warps[member() / kWarpThreads] = value;
      synchronize_block();
      value = of_warps[0];
      for (int warp = 1; warp < Threads / kWarpThreads; ++warp)
        value = combine(value, of_warps[warp]);
      synchronize_block();
    }
    return value;
  }

  template <class T>
  static QUANTC_GPU T sum(T value) {
    return combined(value, [](T a, T b) { return a + b; });
  }

  template <class T>
  static QUANTC_GPU T largest(T value) {
    return combined(value, [](T a, T b) { return b > a ? b : a; });
  }
};

using Warp = Team<kWarpThreads>;
using WholeBlock = Team<kBlockThreads>;

/// Starts Body<threads>, with as many threads for an item as suit its `work`, in loads.
template <template <int> class Body, class Params>
void start_in_teams(const Params& params, int items, int work, const Launch& launch) {
  constexpr int kItemsThatFillTheDevice = 1 << 15;
  if (work < kWarpThreads || (items >= kItemsThatFillTheDevice && work < 8 * kWarpThreads))
    return start<Body<1>>(params, items, launch);
  if (work < 4 * kBlockThreads) return start<Body<kWarpThreads>>(params, items, launch);
  start<Body<kBlockThreads>>(params, items, launch);
}

}  // namespace QUANTC_KERNELS::cuda
