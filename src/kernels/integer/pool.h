#pragma once

#include <algorithm>

#include "kernels/common/window.h"
#include "kernels/integer/epilogue.h"

namespace QUANTC_KERNELS {

/// Calls `body(pixel)` for each input pixel under the window at (y, x) that is not padding.
template <class Body>
QUANTC_INLINE void for_each_source_pixel(const Window& w, const uint8_t* image, Range rows,
                                         Range columns, int y, int x, Body body) {
  for (int i = rows.begin; i < rows.end; ++i) {
    for (int j = columns.begin; j < columns.end; ++j)
      body(image + (w.y.source(y, i) * w.x.input + w.x.source(x, j)) * w.channels);
  }
}

template <class Isa>
void int_max_pool(const Window& window, const Task& task) {
  using Bytes = typename Isa::Bytes;
  constexpr int kWidth = sizeof(Bytes);
  const Window w = window;
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const uint8_t* input = task.input<uint8_t>(0) + image * w.input_pixels() * w.channels;
        const Range rows = w.y.taps(y);
        const Range columns = w.x.taps(x);
        for (int channel = 0; channel < w.channels; channel += kWidth) {
          Bytes largest{};
          for_each_source_pixel(w, input + channel, rows, columns, y, x,
                                [&](const uint8_t* source) {
                                  const auto codes = load<Bytes>(source);
                                  largest = codes > largest ? codes : largest;
                                });
          uint8_t* output = task.output<uint8_t>() + pixel * w.channels + channel;
          if (channel + kWidth <= w.channels) {
            store(output, largest);
          } else {
            const Bytes partial = largest;
            std::memcpy(output, &partial, w.channels - channel);
          }
        }
      });
}

struct AveragePoolParams {
  Window window;
  int count_padding;
  int input_zero_point;
  float input_scale;
  float output_scale;
  OutputParams output;
};

template <class Isa, class Out>
void int_average_pool(const AveragePoolParams& params, const Task& task) {
  constexpr int kVectors = 2;
  const AveragePoolParams p = params;
  const Window& w = p.window;
  const double ratio = double{p.input_scale} / p.output_scale;
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const uint8_t* input = task.input<uint8_t>(0) + image * w.input_pixels() * w.channels;
        const Range rows = w.y.taps(y);
        const Range columns = w.x.taps(x);
        const auto multiplier = static_cast<float>(
            ratio / (w.y.divisor(y, p.count_padding != 0) * w.x.divisor(x, p.count_padding != 0)));
        for (int channel = 0; channel < w.channels; channel += kVectors * Isa::kLanes) {
          typename Isa::Int sums[kVectors] = {};
          for_each_source_pixel(w, input + channel, rows, columns, y, x,
                                [&](const uint8_t* source) {
                                  QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) sums[v] +=
                                      Isa::load_bytes(source + v * Isa::kLanes);
                                });
          typename Isa::Float values[kVectors];
          QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
            values[v] = Isa::to_float(sums[v] - rows.size() * columns.size() * p.input_zero_point) *
                        multiplier;
          }
          store_output<Isa>(p.output, values, task.output<Out>() + pixel * w.channels + channel,
                            w.channels - channel);
        }
      });
}

}  // namespace QUANTC_KERNELS
