#pragma once

#include "kernels/cuda/runs.h"

namespace QUANTC_KERNELS::cuda {

/// Where a byte of a row of kStepBytes lies in shared memory. Each pair of rows has its 16-byte
/// pieces in another order, so that the same piece of eight rows meets every bank once.
constexpr int swizzled(int row, int byte) { return row * kStepBytes + (byte ^ (row & 6) << 3); }

/// Adds 16 rows by 8 columns over a depth of 32 to `sums`, on the tensor cores.
QUANTC_GPU void multiply_fragments(Words<4>& sums, const Words<4>& left, uint32_t right0,
                                   uint32_t right1) {
  if constexpr (kArchitecture >= 80) {
    mma_m16n8k32(sums, left, right0, right1);
  } else if constexpr (kArchitecture >= 75) {
    mma_m8n8k16(sums.at[0], sums.at[1], left.at[0], right0);
    mma_m8n8k16(sums.at[2], sums.at[3], left.at[1], right0);
    mma_m8n8k16(sums.at[0], sums.at[1], left.at[2], right1);
    mma_m8n8k16(sums.at[2], sums.at[3], left.at[3], right1);
  }
}

/// One thread's part of a block's Rows x Columns sums. A warp has kWarpRows rows by kWarpFilters
/// columns. Lane 4g + t has every eighth of those rows from g, and the t-th run of filters.
template <int Rows, int Columns>
class Tile {
 public:
  static constexpr int kWarpsAcross = Columns / kWarpFilters;
  static constexpr int kWarpRows = Rows * kWarpsAcross * kWarpThreads / kBlockThreads;
  static constexpr int kFragmentsDown = kWarpRows / 16;
  static constexpr int kFragmentsAcross = kWarpFilters / 8;
  static constexpr int kFragments = kFragmentsDown * kFragmentsAcross;
  /// A stage holds one step: the rows of codes, and then the columns of weights as rows.
  static constexpr int kStageBytes = (Rows + Columns) * kStepBytes;

  Words<4> fragments[kFragments] = {};

  QUANTC_GPU void multiply(const uint8_t* stage) {
    if constexpr (kArchitecture >= 75) {
      multiply_on_tensor_cores(stage, stage + Rows * kStepBytes);
    } else {
      multiply_with_dp4a(stage, stage + Rows * kStepBytes);
    }
  }

  /// The first of the thread's run, within the tile.
  static QUANTC_GPU int filter() { return first_column() + lane() % 4 * kRun; }

  /// Calls `body(row, sums)` for each of the thread's rows.
  template <class Body>
  QUANTC_GPU void for_each_row(Body body) const {
    QUANTC_UNROLL for (int eighth = 0; eighth < kWarpRows / 8; ++eighth) {
      Run<uint32_t> sums;
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) sums.at[i] =
          fragments[eighth / 2 * kFragmentsAcross + i / 2].at[eighth % 2 * 2 + i % 2];
      body(first_row() + eighth * 8 + lane() / 4, sums);
    }
  }

 private:
  static QUANTC_GPU int lane() { return thread_index() % kWarpThreads; }
  static QUANTC_GPU int warp() { return thread_index() / kWarpThreads; }
  static QUANTC_GPU int first_row() { return warp() / kWarpsAcross * kWarpRows; }
  static QUANTC_GPU int first_column() { return warp() % kWarpsAcross * kWarpFilters; }

  QUANTC_GPU void multiply_on_tensor_cores(const uint8_t* left, const uint8_t* right) {
    // Rows that lie eight apart are swizzled alike, so each address is one of three and a constant.
    right += swizzled(first_column() + lane() % 8, lane() / 8 * 16);
    Words<4> weights[kFragmentsAcross];
    QUANTC_UNROLL for (int j = 0; j < kFragmentsAcross; ++j) weights[j] =
        load_matrices(right + j * 8 * kStepBytes);
    QUANTC_UNROLL for (int half = 0; half < 2; ++half) {
      const uint8_t* rows =
          left + swizzled(first_row() + lane() % 16, half * 32 + lane() / 16 * 16);
      QUANTC_UNROLL for (int i = 0; i < kFragmentsDown; ++i) {
        const Words<4> codes = load_matrices(rows + i * 16 * kStepBytes);
        QUANTC_UNROLL for (int j = 0; j < kFragmentsAcross; ++j)
            multiply_fragments(fragments[i * kFragmentsAcross + j], codes, weights[j].at[2 * half],
                               weights[j].at[2 * half + 1]);
      }
    }
  }

  QUANTC_GPU void multiply_with_dp4a(const uint8_t* left, const uint8_t* right) {
    for (int byte = 0; byte < kStepBytes; byte += 4) {
      Run<uint32_t> weights;
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) weights.at[i] = load_aligned<uint32_t>(
          right + swizzled(first_column() + i / 2 * 8 + lane() % 4 * 2 + i % 2, byte));
      QUANTC_UNROLL for (int eighth = 0; eighth < kWarpRows / 8; ++eighth) {
        const auto codes =
            load_aligned<uint32_t>(left + swizzled(first_row() + eighth * 8 + lane() / 4, byte));
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
          uint32_t& sum =
              fragments[eighth / 2 * kFragmentsAcross + i / 2].at[eighth % 2 * 2 + i % 2];
          sum = dp4a(codes, weights.at[i], sum);
        }
      }
    }
  }
};

}  // namespace QUANTC_KERNELS::cuda
