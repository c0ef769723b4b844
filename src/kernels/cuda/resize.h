#pragma once

#include "kernels/cuda/pool.h"
#include "kernels/integer/resize.h"

namespace QUANTC_KERNELS::cuda {

template <class T>
struct ResizeNearest : Kernel<> {
  static QUANTC_GPU void run(const PixelWindow& p, const Buffers& buffers, int item) {
    const PixelRun<T> run(p, buffers, item);
    run.quantized_at(p, buffers.input<int>(kRowSources)[run.y],
                     buffers.input<int>(kColumnSources)[run.x])
        .store(buffers.output<T>() + run.output, run.valid);
  }
};

template <class T>
void resize_nearest(const IntResizeParams& p, const Launch& launch) {
  start<ResizeNearest<T>>(p.pixels, runs_of(p.pixels), launch);
}

template <class Out, class In>
struct IntResize : Kernel<> {
  static QUANTC_GPU void run(const IntResizeParams& p, const Buffers& buffers, int item) {
    const Window& w = p.pixels.window;
    const PixelRun<In> run(p.pixels, buffers, item);
    Run<float> sums{};
    for (int y = run.y * w.y.kernel; y < (run.y + 1) * w.y.kernel; ++y) {
      for (int x = run.x * w.x.kernel; x < (run.x + 1) * w.x.kernel; ++x) {
        const auto quantized = run.quantized_at(p.pixels, buffers.input<int>(kRowSources)[y],
                                                buffers.input<int>(kColumnSources)[x]);
        const float weight =
            buffers.input<float>(kRowWeights)[y] * buffers.input<float>(kColumnWeights)[x];
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) sums.at[i] +=
            static_cast<float>(quantized[i] - p.input_zero_point) * weight;
      }
    }
    Out::write(p.output, buffers.output<typename Out::Stored>() + run.output, run.valid,
               [&](int i) { return sums.at[i] * p.multiplier; });
  }
};

template <class Out, class In>
void int_resize(const IntResizeParams& p, const Launch& launch) {
  start<IntResize<Out, In>>(p, runs_of(p.pixels), launch);
}

}  // namespace QUANTC_KERNELS::cuda
