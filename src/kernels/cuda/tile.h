#pragma once

#include "kernels/cuda/runs.h"

namespace QUANTC_KERNELS::cuda {

/// Where a byte of a row of `Depth` bytes lies in shared memory. Rows have their 16-byte pieces in
/// different orders, so that the same piece of eight rows meets every bank once.
template <int Depth = kStepBytes>
constexpr int swizzled(int row, int byte) {
  return row * Depth + (byte ^ (row * Depth >> 3 & (Depth - 16)));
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

/// One thread's part of a block's Rows x Columns sums. `Warps` together have a part that is
/// `PartColumns` wide, and take turns at its fragments of 16 rows. Lane 4g + t has rows g and g + 8
/// of a fragment, and the t-th quarter of the filters of each span.
template <int Rows, int Columns, int Warps, int PartColumns>
struct Fragments {
  static constexpr int kPartsAcross = Columns / PartColumns;
  static constexpr int kPartRows = Rows * kPartsAcross * Warps * kWarpThreads / kBlockThreads;
  static constexpr int kDown = kPartRows / (16 * Warps);
  static constexpr int kAcross = PartColumns / 8;
  static constexpr int kSpan = filter_span(Rows, Columns);
  static constexpr int kSpans = PartColumns / kSpan;
  static constexpr int kThreadRows = 2 * kDown;

  Words<4> fragments[kDown * kAcross] = {};

  QUANTC_GPU explicit Fragments(int warp) : warp_(warp) {}

  QUANTC_GPU int part_row() const { return warp_ / Warps / kPartsAcross * kPartRows; }
  QUANTC_GPU int part_column() const { return warp_ / Warps % kPartsAcross * PartColumns; }

  /// Where the thread's i-th row, and its filters of a span, lie in the tile.
  QUANTC_GPU int row(int i) const {
    return part_row() + warp_ % Warps * 16 + lane_index() / 4 + i / 2 * 16 * Warps + i % 2 * 8;
  }
  QUANTC_GPU int filter(int span) const {
    return part_column() + lane_index() % 4 * (kSpan / 4) + span * kSpan;
  }

  QUANTC_GPU uint32_t& sum(int row, int span, int i) {
    return fragments[row / 2 * kAcross + span * kSpan / 8 + i / 2].at[row % 2 * 2 + i % 2];
  }

 private:
  unsigned warp_;
};

/// A tile whose warps each multiply on their own. Both factors are rows of kStepBytes.
template <int Rows, int Columns>
struct WarpTile : Fragments<Rows, Columns, 1, filter_span(Rows, Columns)> {
  using Base = Fragments<Rows, Columns, 1, filter_span(Rows, Columns)>;
  using Base::Base;
  using Base::kAcross;
  using Base::kDown;

  QUANTC_GPU void multiply(const uint8_t* left, const uint8_t* right) {
    if constexpr (kArchitecture >= 75) {
      multiply_on_tensor_cores(left, right);
    } else {
      multiply_with_dp4a(left, right);
    }
  }

 private:
  QUANTC_GPU void multiply_on_tensor_cores(const uint8_t* left, const uint8_t* right) {
    // Rows that lie eight apart are swizzled alike, so each address is one of four and a constant.
    const int lane = lane_index();
    QUANTC_UNROLL for (int byte = 0; byte < kStepBytes; byte += 32) {
      const uint8_t* rows = left + swizzled(this->part_row() + lane % 16, byte + lane / 16 * 16);
      const uint8_t* columns = right + swizzled(this->part_column() + lane / 16 * 8 + lane % 8,
                                                byte + lane / 8 % 2 * 16);
      Words<4> codes[kDown];
      QUANTC_UNROLL for (int i = 0; i < kDown; ++i) codes[i] =
          load_matrices(rows + i * 16 * kStepBytes);
      QUANTC_UNROLL for (int j = 0; j < kAcross; j += 2) {
        const Words<4> weights = load_matrices(columns + j * 8 * kStepBytes);
        QUANTC_UNROLL for (int i = 0; i < kDown; ++i) {
          Words<4>* pair = &this->fragments[i * kAcross + j];
          multiply_fragments(pair[0], codes[i], weights.at[0], weights.at[1]);
          multiply_fragments(pair[1], codes[i], weights.at[2], weights.at[3]);
        }
      }
    }
  }

  QUANTC_GPU void multiply_with_dp4a(const uint8_t* left, const uint8_t* right) {
    for (int byte = 0; byte < kStepBytes; byte += 4) {
      uint32_t codes[2 * kDown];
      QUANTC_UNROLL for (int row = 0; row < 2 * kDown; ++row) codes[row] =
          load_aligned<uint32_t>(left + swizzled(this->row(row), byte));
      QUANTC_UNROLL for (int i = 0; i < 2 * kAcross; ++i) {
        const int column = this->part_column() + i / 2 * 8 + lane_index() % 4 * 2 + i % 2;
        const auto weights = load_aligned<uint32_t>(right + swizzled(column, byte));
        QUANTC_UNROLL for (int row = 0; row < 2 * kDown; ++row) this->sum(row, 0, i) =
            dp4a(codes[row], weights, this->sum(row, 0, i));
      }
    }
  }
};

constexpr int warpgroup_columns(int rows, int columns) {
  return rows == 64 || columns > 128 ? columns / 2 : columns;
}

/// A tile on Hopper, whose tensor cores read both factors from shared memory in the background.
template <int Rows, int Columns, int Depth>
struct WarpgroupTile : Fragments<Rows, Columns, 4, warpgroup_columns(Rows, Columns)> {
  using Base = Fragments<Rows, Columns, 4, warpgroup_columns(Rows, Columns)>;
  using Base::Base;

  QUANTC_GPU void multiply(const uint8_t* left, const uint8_t* right) {
    const uint64_t rows = descriptor(left + this->part_row() * Depth);
    const uint64_t columns = descriptor(right + this->part_column() * Depth);
    begin_products();
    QUANTC_UNROLL for (int byte = 0; byte < Depth; byte += 32) {
      QUANTC_UNROLL for (int i = 0; i < Base::kDown; ++i)
          wgmma<8 * Base::kAcross>(&this->fragments[i * Base::kAcross],
                                   rows + (i * 64 * Depth + byte) / 16, columns + byte / 16);
    }
    commit_products();
  }

  QUANTC_GPU void await() {
    await_products<0>();
    QUANTC_UNROLL for (Words<4>& fragment : this->fragments) pin(fragment);
  }

 private:
  /// The address, the distance from eight rows to the next, both in units of 16, and the swizzle.
  static QUANTC_GPU uint64_t descriptor(const uint8_t* rows) {
    constexpr uint64_t kLayout = uint64_t{Depth == 128 ? 1 : 2} << 62 | uint64_t{8 * Depth / 16}
                                                                            << 32;
    return kLayout | (shared_address(rows) & 0x3FFFF) / 16;
  }
};

}  // namespace QUANTC_KERNELS::cuda
