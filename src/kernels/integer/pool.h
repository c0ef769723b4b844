#pragma once

#include "kernels/common/task.h"
#include "kernels/integer/output.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

/// A window over channels-last pixels.
struct PixelWindow {
  Window window;
  int input_step;
  int output_step;

  Pixels image(const Task& task, int index) const {
    return Pixels{task.input<uint8_t>(0), input_step}.from(index * window.input_pixels());
  }
};

/// Calls `body(pixel)` for each input pixel under the window at (y, x) that is not padding.
template <class Body>
QUANTC_INLINE void for_each_source_pixel(const Window& w, Pixels image, Range rows, Range columns,
                                         int y, int x, Body body) {
  for (int i = rows.begin; i < rows.end; ++i) {
    for (int j = columns.begin; j < columns.end; ++j)
      body(image[w.y.source(y, i) * w.x.input + w.x.source(x, j)]);
  }
}

template <class Isa>
void int_max_pool(const PixelWindow& params, const Task& task) {
  using Bytes = typename Isa::Bytes;
  const PixelWindow p = params;
  const Window& w = p.window;
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const Pixels input = p.image(task, image);
        uint8_t* output = task.output<uint8_t>() + pixel * p.output_step;
        const Range rows = w.y.taps(y);
        const Range columns = w.x.taps(x);
        for (int channel = 0; channel < w.channels; channel += sizeof(Bytes)) {
          Bytes largest{};
          for_each_source_pixel(w, input, rows, columns, y, x, [&](const uint8_t* source) {
            const auto codes = load<Bytes>(source + channel);
            largest = codes > largest ? codes : largest;
          });
          store_first(output + channel, largest, w.channels - channel);
        }
      });
}

struct AveragePoolParams {
  PixelWindow pixels;
  int count_padding;
  int input_zero_point;
  float input_scale;
  float output_scale;
  OutputParams output;
};

template <class Out>
void int_average_pool(const AveragePoolParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  constexpr int kVectors = 2;
  const AveragePoolParams p = params;
  const Window& w = p.pixels.window;
  const double ratio = double{p.input_scale} / p.output_scale;
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const Pixels input = p.pixels.image(task, image);
        auto* output = task.output<typename Out::Stored>() + pixel * p.pixels.output_step;
        const Range rows = w.y.taps(y);
        const Range columns = w.x.taps(x);
        const auto multiplier = static_cast<float>(
            ratio / (w.y.divisor(y, p.count_padding != 0) * w.x.divisor(x, p.count_padding != 0)));
        for (int channel = 0; channel < w.channels; channel += kVectors * Isa::kLanes) {
          typename Isa::Int sums[kVectors] = {};
          for_each_source_pixel(w, input, rows, columns, y, x, [&](const uint8_t* source) {
            QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
              sums[v] += Isa::load_bytes(source + channel + v * Isa::kLanes);
            }
          });
          typename Isa::Float values[kVectors];
          QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
            values[v] = Isa::to_float(sums[v] - rows.size() * columns.size() * p.input_zero_point) *
                        multiplier;
          }
          Out::write(p.output, values, output + channel, w.channels - channel);
        }
      });
}

}  // namespace QUANTC_KERNELS
