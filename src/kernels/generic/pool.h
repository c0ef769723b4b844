#pragma once

#include <limits>

#include "kernels/common/moments.h"
#include "kernels/common/task.h"
#include "kernels/common/window.h"

namespace QUANTC_KERNELS {

struct PoolParams {
  Window window;
  int count_padding;
};

/// Folds each window of an NCHW tensor with `combine`, and stores `finish(result, y, x)`.
template <class T, class Combine, class Finish>
void pool_planes(const Window& w, const Task& task, T initial, Combine combine, Finish finish) {
  const Range planes = task.share(w.batch * w.channels);
  T* output = task.output<T>() + planes.begin * w.output_pixels();
  for (int plane = planes.begin; plane < planes.end; ++plane) {
    const T* input = task.input<T>(0) + plane * w.input_pixels();
    for (int y = 0; y < w.y.output; ++y) {
      const Range rows = w.y.taps(y);
      for (int x = 0; x < w.x.output; ++x) {
        const Range columns = w.x.taps(x);
        T result = initial;
        for (int i = rows.begin; i < rows.end; ++i) {
          for (int j = columns.begin; j < columns.end; ++j) {
            result = combine(result, input[w.y.source(y, i) * w.x.input + w.x.source(x, j)]);
          }
        }
        *output++ = finish(result, y, x);
      }
    }
  }
}

template <class T>
void max_pool(const PoolParams& p, const Task& task) {
  pool_planes(
      p.window, task, std::numeric_limits<T>::lowest(), [](T a, T b) { return b > a ? b : a; },
      [](T largest, int /*y*/, int /*x*/) { return largest; });
}

inline void average_pool(const PoolParams& p, const Task& task) {
  const Window& w = p.window;
  const bool padding = p.count_padding != 0;
  if (w.output_pixels() == 1 && w.y.taps(0).size() * w.x.taps(0).size() == w.input_pixels()) {
    const Range planes = task.share(w.batch * w.channels);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      const float* input = task.input<float>(0) + plane * w.input_pixels();
      task.output<float>()[plane] = static_cast<float>(
          interleaved_sum(w.input_pixels(), [=](int i) { return double{input[i]}; }) /
          (w.y.divisor(0, padding) * w.x.divisor(0, padding)));
    }
    return;
  }
  pool_planes(
      w, task, 0.0F, [](float a, float b) { return a + b; },
      [&](float sum, int y, int x) {
        return sum / static_cast<float>(w.y.divisor(y, padding) * w.x.divisor(x, padding));
      });
}

}  // namespace QUANTC_KERNELS
