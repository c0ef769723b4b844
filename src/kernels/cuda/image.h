#pragma once

#include "kernels/cuda/output.h"
#include "kernels/integer/image.h"

namespace QUANTC_KERNELS::cuda {

struct ImageParams {
  QuantizeImageParams image;
  int pixels = image.window.batch * image.window.output_pixels();
  Divisor width{image.window.x.output};
  Divisor height{image.window.y.output};
};

/// A pixel has a fourth byte, so that the tensor cores' copies are aligned. A thread makes several,
/// to have enough loads under way. It reads nothing outside the input, which may be the caller's.
template <int Pixels>
struct QuantizeImage : Kernel<kBlockThreads> {
  static QUANTC_GPU void run(const ImageParams& params, const Buffers& buffers, int block) {
    const QuantizeImageParams& p = params.image;
    const Window& w = p.window;
    const auto pixel = [&](int i) { return (block * Pixels + i) * kBlockThreads + thread_index(); };
    float values[Pixels][3];
    QUANTC_UNROLL for (int i = 0; i < Pixels; ++i) {
      const auto [row, column] = params.width.divide(lesser(pixel(i), params.pixels - 1));
      const auto [image, line] = params.height.divide(row);
      const int y = line - w.y.pad_begin;
      const int x = column - w.x.pad_begin;
      const int first = (image * 3 * w.y.input + y) * w.x.input + x;
      const bool is_inside = w.y.inside(y) && w.x.inside(x);
      QUANTC_UNROLL for (int c = 0; c < 3; ++c) values[i][c] =
          is_inside ? buffers.input<float>(0)[first + c * w.input_pixels()] : 0;
    }
    QUANTC_UNROLL for (int i = 0; i < Pixels; ++i) {
      uint32_t quantized = 0;
      QUANTC_UNROLL for (int c = 0; c < 3; ++c) {
        const float steps = or_zero((values[i][c] * p.factors[c] + p.addends[c]) / p.scales[c]);
        quantized |= uint32_t{PlainBytes::stored(p.output, steps)} << 8 * c;
      }
      if (pixel(i) < params.pixels) store_aligned(buffers.output<uint32_t>() + pixel(i), quantized);
    }
  }
};

inline void quantize_image(const QuantizeImageParams& p, const Launch& launch) {
  constexpr int kPixels = 4;
  const ImageParams params{p};
  start<QuantizeImage<kPixels>>(params, ceil_div(params.pixels, kPixels * kBlockThreads), launch);
}

}  // namespace QUANTC_KERNELS::cuda
