#pragma once

#include "kernels/common/base.h"

// How the GPU kernels divide their work and want their weights. Code generation follows it.

namespace QUANTC_KERNELS::cuda {

inline constexpr int kWarpThreads = 32;
inline constexpr int kBlockThreads = 256;  ///< Of every kernel.

/// Of a kernel.
inline constexpr int kMostInputs = 10;
inline constexpr int kMostOutputs = 3;

/// Kernels use a caller's buffer in place only if it is aligned to this.
inline constexpr size_t kCallersAlignment = 16;

/// A thread takes this many adjacent channels at a time.
inline constexpr int kRun = 8;

/// The bytes along the depth that a tile takes in one step. Its weights are
/// [group][step][filter][kStepBytes].
inline constexpr int kStepBytes = 64;
/// A tile reads all its columns of weights, even those past the last filter.
inline constexpr int kMostTileColumns = 128;

/// The tensor cores give a thread two columns of each eight. Within a span of a tile's columns,
/// filter_in_column() makes those one run of channels, or two.
constexpr int filter_span(int rows, int columns) { return rows * columns < 128 * 128 ? 32 : 64; }

/// A layer may split its depth among blocks only if it has at most this many tiles.
inline constexpr int kMostSplitTiles = 1024;

/// What moves in one instruction.
template <int Count>
struct alignas(4 * Count) Words {
  uint32_t at[Count];
};

constexpr int filter_in_column(int column, int span) {
  return column / span * span + column % 8 / 2 * (span / 4) + column % span / 8 * 2 + column % 2;
}

/// Divides numbers from 0 to 2^31 - 1 with a multiply and a shift.
class Divisor {
 public:
  struct Parts {
    int quotient;
    int remainder;
  };

  constexpr explicit Divisor(int value = 1) : value_(value) {
    while (int64_t{1} << (shift_ - 31) < value) ++shift_;
    multiplier_ = static_cast<uint32_t>((uint64_t{1} << shift_) / value + 1);
  }

  constexpr int value() const { return value_; }
  constexpr Parts divide(int number) const {
    const auto quotient =
        static_cast<int>(uint64_t{static_cast<uint32_t>(number)} * multiplier_ >> shift_);
    return {quotient, number - quotient * value_};
  }

 private:
  int value_;
  int shift_ = 31;
  uint32_t multiplier_ = 0;
};

}  // namespace QUANTC_KERNELS::cuda
