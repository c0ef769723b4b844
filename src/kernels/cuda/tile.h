#pragma once

#include "kernels/cuda/runs.h"

namespace QUANTC_KERNELS::cuda {

/// Where a byte of a row of kStepBytes lies in shared memory. Rows have their 16-byte pieces in
/// different orders, so that the same piece of eight rows meets every bank once.
constexpr int swizzled(int row, int byte) {
  return row * kStepBytes + (byte ^ (row * kStepBytes >> 3 & (kStepBytes - 16)));
}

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

QUANTC_GPU int lane_index() { return thread_index() % kWarpThreads; }

/// One thread's part of a block's Rows x Columns sums. A warp has one span of the columns, and lane
/// 4g + t has rows g and g + 8 of each fragment of 16, and the t-th quarter of the span's filters.
/// Both factors are rows of kStepBytes.
template <int Rows, int Columns>
struct WarpTile {
  static constexpr int kSpan = filter_span(Rows, Columns);
  static constexpr int kWarpsAcross = Columns / kSpan;
  static constexpr int kPartRows = Rows * kWarpsAcross * kWarpThreads / kBlockThreads;
  static constexpr int kDown = kPartRows / 16;
  static constexpr int kAcross = kSpan / 8;
  static constexpr int kThreadRows = 2 * kDown;

  Words<4> fragments[kDown * kAcross] = {};

  /// Where the thread's i-th row, and its first filter, lie in the tile.
  static QUANTC_GPU int row(int i, unsigned thread = thread_index()) {
    return part_row(thread) + thread % kWarpThreads / 4 + 8 * i;
  }
  static QUANTC_GPU int filter(unsigned thread = thread_index()) {
    return part_column(thread) + thread % 4 * (kSpan / 4);
  }

  QUANTC_GPU uint32_t& sum(int row, int i) {
    return fragments[row / 2 * kAcross + i / 2].at[row % 2 * 2 + i % 2];
  }

  /// Each weights' fragment is loaded before the products of the one ahead of it, so a step leaves
  /// its last products to the next, or to finish(). `meanwhile()` runs once those are under way.
  template <class Meanwhile>
  QUANTC_GPU void multiply(const uint8_t* left, const uint8_t* right, Meanwhile meanwhile) {
    if constexpr (kArchitecture >= 75) {
      multiply_on_tensor_cores(left, right, meanwhile);
    } else {
      meanwhile();
      multiply_with_dp4a(left, right);
    }
  }

  QUANTC_GPU void finish() {
    multiply_held(kAcross - 2);
    held_ = {};
  }

 private:
  static QUANTC_GPU int part_row(unsigned thread = thread_index()) {
    return thread / kWarpThreads / kWarpsAcross * kPartRows;
  }
  static QUANTC_GPU int part_column(unsigned thread = thread_index()) {
    return thread / kWarpThreads % kWarpsAcross * kSpan;
  }

  /// What the products of two fragments of columns take.
  struct Operands {
    Words<4> quantized[kDown];
    Words<4> weights;
  };

  QUANTC_GPU void multiply_held(int column) {
    QUANTC_UNROLL for (int i = 0; i < kDown; ++i) {
      Words<4>* pair = &fragments[i * kAcross + column];
      multiply_fragments(pair[0], held_.quantized[i], held_.weights.at[0], held_.weights.at[1]);
      multiply_fragments(pair[1], held_.quantized[i], held_.weights.at[2], held_.weights.at[3]);
    }
  }

  template <class Meanwhile>
  QUANTC_GPU void multiply_on_tensor_cores(const uint8_t* left, const uint8_t* right,
                                           Meanwhile meanwhile) {
    // Rows that lie eight apart are swizzled alike, so each address is one of four and a constant.
    const int lane = lane_index();
    QUANTC_UNROLL for (int byte = 0; byte < kStepBytes; byte += 32) {
      const uint8_t* rows = left + swizzled(part_row() + lane % 16, byte + lane / 16 * 16);
      const uint8_t* columns =
          right + swizzled(part_column() + lane / 16 * 8 + lane % 8, byte + lane / 8 % 2 * 16);
      Operands next;
      QUANTC_UNROLL for (int i = 0; i < kDown; ++i) next.quantized[i] =
          load_matrices(rows + i * 16 * kStepBytes);
      QUANTC_UNROLL for (int j = 0; j < kAcross; j += 2) {
        next.weights = load_matrices(columns + j * 8 * kStepBytes);
        multiply_held((j + kAcross - 2) % kAcross);
        held_ = next;
        if (byte == 0 && j == 0) meanwhile();
      }
    }
  }

  QUANTC_GPU void multiply_with_dp4a(const uint8_t* left, const uint8_t* right) {
    for (int byte = 0; byte < kStepBytes; byte += 4) {
      uint32_t quantized[2 * kDown];
      QUANTC_UNROLL for (int row = 0; row < 2 * kDown; ++row) quantized[row] =
          load_aligned<uint32_t>(left + swizzled(this->row(row), byte));
      QUANTC_UNROLL for (int i = 0; i < 2 * kAcross; ++i) {
        const int column = part_column() + i / 2 * 8 + lane_index() % 4 * 2 + i % 2;
        const auto weights = load_aligned<uint32_t>(right + swizzled(column, byte));
        QUANTC_UNROLL for (int row = 0; row < 2 * kDown; ++row) sum(row, i) =
            dp4a(quantized[row], weights, sum(row, i));
      }
    }
  }

  Operands held_ = {};  ///< Zeros add nothing.
};

}  // namespace QUANTC_KERNELS::cuda
