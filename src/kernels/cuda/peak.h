#pragma once

#include "kernels/cuda/tile.h"

namespace QUANTC_KERNELS::cuda {

/// The fastest multiply with nothing around it, to measure layers against.
struct Peak : Kernel<kBlockThreads> {
  static constexpr int kSide = 128;

  static QUANTC_GPU void run(const int& rounds, const Buffers& buffers, int block) {
    const auto seed = static_cast<uint32_t>(thread_index()) * 0x9E3779B1;
    WarpTile<kSide, kSide> sums;
    multiply(sums, rounds, {{seed, ~seed, seed >> 3, seed << 5}});
    if (block != 0 || thread_index() != 0) return;
    QUANTC_UNROLL for (int i = 0; i < 16; ++i)
        store_aligned(reinterpret_cast<Words<4>*>(buffers.scratch) + i, sums.fragments[i]);
  }

  static QUANTC_GPU void multiply(WarpTile<kSide, kSide>& sums, int rounds, const Words<4>& noise) {
    uint32_t start = 0;  // or the compiler would see that all fragments are the same
    QUANTC_UNROLL for (Words<4>& sum : sums.fragments) {
      QUANTC_UNROLL for (uint32_t& one : sum.at) one = start++;
    }
    for (int round = 0; round < rounds * kStepBytes / 32; ++round) {
      QUANTC_UNROLL for (Words<4>& sum : sums.fragments) {
        multiply_fragments(sum, noise, noise.at[0], noise.at[1]);
        if constexpr (kArchitecture < 75) {
          QUANTC_UNROLL for (int i = 0; i < 32; ++i) sum.at[i % 4] =
              dp4a(noise.at[0], noise.at[1], sum.at[i % 4]);
        }
      }
    }
  }
};

inline int64_t multiply_for_peak(const Launch& launch) {
  const int blocks = 2 * launch.device.cores;
  start<Peak>(int{kPeakRounds}, blocks, launch);
  return int64_t{blocks} * kPeakRounds * Peak::kSide * Peak::kSide * kStepBytes;
}

}  // namespace QUANTC_KERNELS::cuda
