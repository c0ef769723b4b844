#pragma once

#include "kernels/cuda/launch.h"
#include "kernels/integer/pixels.h"

namespace QUANTC_KERNELS::cuda {

template <class T, int Channels, bool Reversed>
struct LookUpPixels : Kernel<> {
  static QUANTC_GPU void run(const PixelTableParams& p, const Buffers& buffers, int pixel) {
    p.look_up<T, Channels, Reversed>(buffers.input<uint8_t>(0), buffers.input<T>(1),
                                     buffers.output<T>(), pixel);
  }
};

template <class T, int Channels, bool Reversed>
void look_up_pixels(const PixelTableParams& p, const Launch& launch) {
  start<LookUpPixels<T, Channels, Reversed>>(p, p.pixels, launch);
}

}  // namespace QUANTC_KERNELS::cuda
