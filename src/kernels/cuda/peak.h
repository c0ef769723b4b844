#pragma once

#include "kernels/cuda/tile.h"

namespace QUANTC_KERNELS::cuda {

/// The fastest multiply with nothing around it, to measure layers against.
struct Peak : Kernel<> {
  static constexpr int kFragments = 8;
  static constexpr int kThreadMacs = kFragments * 16 * 8 * 32 / kWarpThreads;

  static QUANTC_GPU void run(const int& rounds, const Buffers& buffers, int item) {
    const auto seed = static_cast<uint32_t>(item);
    Words<4> sums[kFragments];
    QUANTC_UNROLL for (uint32_t i = 0; i < kFragments; ++i) sums[i] = {{i, i + 8, i + 16, i + 24}};
    for (int round = 0; round < rounds; ++round) {
      QUANTC_UNROLL for (Words<4>& sum : sums) {
        multiply_fragments(sum, {{seed, seed, seed, seed}}, seed, seed);
        if constexpr (kArchitecture < 75) {
          QUANTC_UNROLL for (int i = 0; i < 32; ++i) sum.at[i % 4] =
              dp4a(seed, seed, sum.at[i % 4]);
        }
      }
    }
    if (item != 0) return;
    QUANTC_UNROLL for (int i = 0; i < kFragments; ++i)
        store_aligned(reinterpret_cast<Words<4>*>(buffers.scratch) + i, sums[i]);
  }
};

inline int64_t multiply_for_peak(int cores, const Launch& launch) {
  const int threads = 2 * cores * kBlockThreads;
  start<Peak>(int{kPeakRounds}, threads, launch);
  return int64_t{threads} * kPeakRounds * Peak::kThreadMacs;
}

}  // namespace QUANTC_KERNELS::cuda
