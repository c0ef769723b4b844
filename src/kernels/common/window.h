#pragma once

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// How a window slides along one axis.
struct WindowAxis {
  int input = 1;
  int output = 1;
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  int pad_begin = 0;
  int pad_end = 0;

  /// The input position under `tap`; outside [0, input) it is padding.
  constexpr int source(int position, int tap) const {
    return position * stride + tap * dilation - pad_begin;
  }
  constexpr bool inside(int source) const { return source >= 0 && source < input; }
  /// How many input positions, padding included, `outputs` adjacent windows cover.
  constexpr int extent(int outputs) const {
    return (outputs - 1) * stride + (kernel - 1) * dilation + 1;
  }

  /// The taps of the window at `position` whose source lies in [low, high).
  constexpr Range taps_within(int position, int low, int high) const {
    const int start = source(position, 0);
    if (start >= low && start + (kernel - 1) * dilation < high) return {0, kernel};  // no division
    const int begin = start >= low ? 0 : ceil_div(low - start, dilation);
    const int fitting = high <= start ? 0 : ceil_div(high - start, dilation);
    const int end = fitting < kernel ? fitting : kernel;
    return {begin < end ? begin : end, end};
  }
  constexpr Range taps(int position) const { return taps_within(position, 0, input); }
  /// Whether it has `side` adjacent taps, of which every window has one in the input. For a
  /// maximum, a tap in the padding may then read the nearest() pixel instead.
  constexpr bool is_small(int side) const {
    return kernel == side && dilation == 1 && pad_begin < side && source(output - 1, 0) < input;
  }
  constexpr int nearest(int position, int tap) const {
    const int wanted = source(position, tap);
    return wanted < 0 ? 0 : wanted < input ? wanted : input - 1;
  }
  /// What an average divides by. A window that ceil_mode pushes past the padding is cut there.
  constexpr int divisor(int position, bool count_padding) const {
    return (count_padding ? taps_within(position, -pad_begin, input + pad_end) : taps(position))
        .size();
  }
};

/// The geometry of a convolution or pool. One-dimensional ones have a single row.
struct Window {
  int batch = 1;
  int channels = 1;  ///< Of the input.
  WindowAxis y;
  WindowAxis x;

  constexpr int taps() const { return y.kernel * x.kernel; }
  constexpr int input_pixels() const { return y.input * x.input; }
  constexpr int output_pixels() const { return y.output * x.output; }
};

/// Calls `body(pixel, image, y, x)` for each output pixel of `rows`. Rows and pixels are counted
/// through the whole batch.
template <class Body>
QUANTC_INLINE void for_each_output_pixel(const Window& w, Range rows, Body body) {
  for (int row = rows.begin; row < rows.end; ++row) {
    for (int x = 0; x < w.x.output; ++x)
      body(row * w.x.output + x, row / w.y.output, row % w.y.output, x);
  }
}

}  // namespace QUANTC_KERNELS
