#pragma once

#include "kernels/cuda/output.h"
#include "kernels/integer/image.h"

namespace QUANTC_KERNELS::cuda {

/// A thread makes one pixel. That has a fourth byte, so that the tensor cores' copies are aligned.
struct QuantizeImage : Kernel<> {
  static QUANTC_GPU void run(const QuantizeImageParams& p, const Buffers& buffers, int pixel) {
    const Window& w = p.window;
    const int row = pixel / w.x.output;
    const int y = w.y.source(row % w.y.output, 0);
    const int x = w.x.source(pixel % w.x.output, 0);
    const int first = row / w.y.output * 3 * w.input_pixels() + y * w.x.input + x;
    uint32_t codes = 0;
    QUANTC_UNROLL for (int c = 0; c < 3; ++c) {
      const float value = w.y.inside(y) && w.x.inside(x)
                              ? buffers.input<float>(0)[first + c * w.input_pixels()]
                              : 0;
      const float steps = or_zero((value * p.factors[c] + p.addends[c]) / p.scales[c]);
      codes |= uint32_t{PlainCodes::stored(p.output, steps)} << 8 * c;
    }
    store_aligned(buffers.output<uint32_t>() + pixel, codes);
  }
};

inline void quantize_image(const QuantizeImageParams& p, const Launch& launch) {
  start<QuantizeImage>(p, p.window.batch * p.window.output_pixels(), launch);
}

}  // namespace QUANTC_KERNELS::cuda
