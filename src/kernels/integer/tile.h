#pragma once

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// The register tile of one way to multiply, which fixes how its weights are packed.
struct Tile {
  int lanes;    ///< 32-bit lanes in a vector.
  int rows;     ///< Output pixels.
  int vectors;  ///< Vectors of output channels, at most.
  /// Products that one step adds into each sum: 4 of 8 bits, 2 widened to 16, or 8 where one
  /// instruction multiplies two rows by two columns.
  int depth;
  /// How many products are first summed in 16 bits: 0, 2 or 4. See int16_run_of().
  int int16_run = 0;
  /// Taken from each quantized value first: 128 where both factors must be signed. The bias makes
  /// up for it.
  int operand_offset = 0;

  constexpr bool widens() const { return depth == 2; }
  constexpr int operand_bytes() const { return widens() ? 2 : 1; }
  /// Whether quantized values must be copied before they can be multiplied.
  constexpr bool converts() const { return widens() || operand_offset != 0; }
  /// The multiply loop takes this many steps of `depth` operands at once.
  constexpr int step_multiple() const { return int16_run == 4 ? 2 : 1; }
  constexpr int row_multiple() const { return depth == 8 ? 2 : 1; }
  /// No set of vector registers holds so many rows: they are a MatrixUnit's.
  constexpr bool is_matrix() const { return rows >= 32; }
};

/// The pixels of a row that sliding_conv() takes at once. It computes them all, even past its end.
inline constexpr int kSlidingPixels = 16;

/// A 16-bit sum of bytes times weights is exact while the positive weights add up to no more than
/// this, and the negative ones too. With signed operands, it is enough that no weight is -128.
inline constexpr int kLargestRunSum = 128;

/// Which 16-bit sum the product at `position` goes into. A run of 2 is two neighbours. A run of 4
/// is those and the two in the same place of the next step: positions 0, 1, 4, 5, or 2, 3, 6, 7.
template <class Index>
constexpr Index int16_run_of(Index position, int length) {
  return length == 4 ? position / 8 * 2 + position / 2 % 2 : position / length;
}

}  // namespace QUANTC_KERNELS
