#pragma once

#include <utility>

#include "kernels/common/fitting.h"
#include "kernels/common/window.h"
#include "kernels/cuda/layout.h"
#include "kernels/integer/prologue.h"

namespace QUANTC_KERNELS::cuda {

/// A corner of a window in the input, or a tap's distance from that corner. Offsets wrap around,
/// since a corner may lie in the padding.
struct Position {
  uint32_t offset;
  int y;
  int x;
};

/// Finds the input under each tap of each output pixel.
struct Patches {
  Window window;
  int input_stride;
  Divisor output_width{window.x.output};
  Divisor output_height{window.y.output};
  Divisor kernel_width{window.x.kernel};
  Divisor kernel_height{window.y.kernel};
  int pixels = window.batch * window.output_pixels();

  /// Past the last pixel it is that one's, so that a tile's spare rows read valid memory.
  constexpr Position corner(int pixel) const {
    const auto [row, x] = output_width.divide(pixel < pixels ? pixel : pixels - 1);
    const auto [image, y] = output_height.divide(row);
    return position(image, window.y.source(y, 0), window.x.source(x, 0));
  }

  constexpr int image(int pixel) const {
    const int row = output_width.divide(pixel < pixels ? pixel : pixels - 1).quotient;
    return output_height.divide(row).quotient;
  }

  /// The taps repeat, for further copies of nine-bit weights and for the zeros that pad them.
  constexpr Position tap(int index) const {
    const auto [row, x] = kernel_width.divide(index);
    return position(0, kernel_height.divide(row).remainder * window.y.dilation,
                    x * window.x.dilation);
  }

  constexpr bool is_inside(Position corner, Position tap) const {
    return static_cast<unsigned>(corner.y + tap.y) < static_cast<unsigned>(window.y.input) &&
           static_cast<unsigned>(corner.x + tap.x) < static_cast<unsigned>(window.x.input);
  }

  constexpr const uint8_t* source(const uint8_t* input, const uint8_t* padding, Position corner,
                                  Position tap) const {
    return is_inside(corner, tap) ? input + (corner.offset + tap.offset) : padding;
  }

 private:
  constexpr Position position(int image, int y, int x) const {
    const uint32_t row = static_cast<uint32_t>(image) * window.y.input + y;
    return {(row * window.x.input + x) * input_stride, y, x};
  }
};

/// The depth runs over taps and then over a group's channels, which zero weights pad to
/// `tap_length`.
struct LayerParams {
  Patches patches;
  EpilogueParams epilogue;
  int group_channels;
  int group_filters;
  int padded_filters;  ///< Of a group, in the weights and the terms.
  Divisor groups;
  Divisor tap_length;
  Divisor filter_blocks;  ///< Of a group: tiles, or runs.
  Divisor splits;
  int steps;  ///< Along the depth.
  PrologueParams prologue = {};
};

inline void fit(LayerParams& p, Fitting& fitting) {
  p.patches = {p.patches.window, p.patches.input_stride};
  if (p.splits.value() == 1 || fitting.tasks <= kMostSplitTiles) return;
  fitting.tasks /= std::exchange(p.splits, Divisor(1)).value();
  fitting.scratch_bytes = 0;
}

}  // namespace QUANTC_KERNELS::cuda
