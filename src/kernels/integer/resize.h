#pragma once

#include "kernels/common/fitting.h"
#include "kernels/generic/resize_axis.h"
#include "kernels/integer/pool.h"

// The window's kernel is the number of taps along each axis. Tables give each output position's
// sources and their weights, as [position][tap].

namespace QUANTC_KERNELS {

enum ResizeTable { kRowSources = 1, kColumnSources, kRowWeights, kColumnWeights };

struct IntResizeParams {
  PixelWindow pixels;
  int input_zero_point;  ///< These three are not for nearest.
  float multiplier;
  OutputParams output;
  ResizeSettings settings;  ///< Of the rows and the columns.
};

inline void fit(IntResizeParams& p, Fitting& fitting) {
  Window& w = p.pixels.window;
  WindowAxis* const sides[] = {&w.y, &w.x};
  const auto axis = [&](int i) {
    return ResizeAxis(p.settings, i, sides[i]->input, sides[i]->output);
  };
  std::span<int32_t> sources[2];
  for (int i = 0; i < 2; ++i) {
    sides[i]->kernel = axis(i).taps();
    sources[i] = fitting.add_table(size_t{1} * sides[i]->output * sides[i]->kernel);
  }
  for (int i = 0; i < 2; ++i) {
    const ResizeAxis own = axis(i);
    const std::span<float> weights = fitting.add_table<float>(sources[i].size());
    for (int position = 0; position < sides[i]->output && !fitting.failed(); ++position) {
      const ResizeAxis::Taps taps = own.at(position);
      std::copy_n(taps.sources, own.taps(), &sources[i][position * own.taps()]);
      std::copy_n(taps.weights, own.taps(), &weights[position * own.taps()]);
    }
  }
}

template <class Isa, class T>
void resize_nearest(const IntResizeParams& params, const Task& task) {
  using Bytes = typename Isa::Bytes;
  constexpr int kWidth = sizeof(Bytes) / sizeof(T);
  const PixelWindow p = params.pixels;
  const Window& w = p.window;
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const T* input = p.image<T>(task, image)[task.input<int>(kRowSources)[y] * w.x.input +
                                                 task.input<int>(kColumnSources)[x]];
        T* output = task.output<T>() + pixel * p.output_stride;
        for (int channel = 0; channel < w.channels; channel += kWidth)
          store_first(output + channel, load<Bytes>(input + channel),
                      std::min(w.channels - channel, kWidth) * int{sizeof(T)});
      });
}

template <class Out, class In>
void int_resize(const IntResizeParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  const IntResizeParams p = params;
  const Window& w = p.pixels.window;
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const PixelsOf<In> input = p.pixels.image<In>(task, image);
        const int* rows = task.input<int>(kRowSources) + y * w.y.kernel;
        const int* columns = task.input<int>(kColumnSources) + x * w.x.kernel;
        const float* row_weights = task.input<float>(kRowWeights) + y * w.y.kernel;
        const float* column_weights = task.input<float>(kColumnWeights) + x * w.x.kernel;
        auto* output = task.output<typename Out::Stored>() + pixel * p.pixels.output_stride;
        Out::write_run(p.output, output, w.channels, [&](int channel) {
          typename Isa::Float sum{};
          for (int i = 0; i < w.y.kernel; ++i) {
            for (int j = 0; j < w.x.kernel; ++j) {
              const auto quantized =
                  load_quantized<Isa>(input[rows[i] * w.x.input + columns[j]] + channel);
              sum += Isa::to_float(quantized - p.input_zero_point) *
                     (row_weights[i] * column_weights[j]);
            }
          }
          return sum * p.multiplier;
        });
      });
}

}  // namespace QUANTC_KERNELS
