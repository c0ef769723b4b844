#pragma once

#include "kernels/common/task.h"

namespace QUANTC_KERNELS {

struct PixelTableParams {
  int pixels;
  int output_stride;

  template <class T, int Channels, bool Reversed>
  constexpr void look_up(const uint8_t* input, const T* table, T* output, ptrdiff_t pixel) const {
    T values[Channels] = {};
    for (int c = 0; c < Channels; ++c)
      values[c] = table[c * 256 + input[pixel * Channels + (Reversed ? Channels - 1 - c : c)]];
    for (int c = 0; c < Channels; ++c) output[pixel * output_stride + c] = values[c];
  }
};

/// From a camera's bytes to channels-last pixels. T is an unsigned integer of the results' size.
template <class T, int Channels, bool Reversed>
void look_up_pixels(const PixelTableParams& params, const Task& task) {
  const PixelTableParams p = params;
  const auto* input = task.input<uint8_t>(0);
  const T* table = task.input<T>(1);
  T* output = task.output<T>();
  const Range pixels = task.share(p.pixels);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel)
    p.look_up<T, Channels, Reversed>(input, table, output, pixel);
}

}  // namespace QUANTC_KERNELS
