#pragma once

#include "kernels/common/task.h"
#include "kernels/integer/output.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

/// A window over channels-last pixels.
struct PixelWindow {
  Window window;
  int input_stride;
  int output_stride;

  template <class T>
  PixelsOf<T> image(const Task& task, int index) const {
    return PixelsOf<T>{task.input<T>(0), input_stride}.from(index * window.input_pixels());
  }
};

/// Calls `body(pixel)` for each input pixel under the window at (y, x) that is not padding.
template <class T, class Body>
QUANTC_INLINE void for_each_source_pixel(const Window& w, PixelsOf<T> image, Range rows,
                                         Range columns, int y, int x, Body body) {
  for (int i = rows.begin; i < rows.end; ++i) {
    for (int j = columns.begin; j < columns.end; ++j)
      body(image[w.y.source(y, i) * w.x.input + w.x.source(x, j)]);
  }
}

/// Calls `body(output pixel, input image, y, x, channels)` for the task's part of a pool: some rows
/// or, if there are more tasks than rows, some blocks of `block` channels of one.
template <class T, class Body>
QUANTC_INLINE void for_each_pooled_pixel(const PixelWindow& p, const Task& task, int block,
                                         Body body) {
  const Window& w = p.window;
  const int rows = w.batch * w.y.output;
  const int parts = std::max(1, task.count / rows);
  const Range blocks = part_of(ceil_div(w.channels, block), task.index % parts, parts);
  const Range channels{blocks.begin * block, std::min(blocks.end * block, w.channels)};
  for_each_output_pixel(w, part_of(rows, task.index / parts, task.count / parts),
                        [&](int pixel, int image, int y, int x) {
                          body(pixel, p.image<T>(task, image), y, x, channels);
                        });
}

template <class Isa, int Vectors, class T>
QUANTC_INLINE void store_largest(const Window& w, PixelsOf<T> input, Range rows, Range columns,
                                 int y, int x, T* output, int valid) {
  constexpr int kSize = sizeof(T);
  constexpr int kWidth = 4 * Isa::kLanes / kSize;
  using Values = Vector<T, kWidth>;
  Values largest[Vectors] = {};
  for_each_source_pixel(w, input, rows, columns, y, x, [&](const T* source) {
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      const auto quantized = load<Values>(source + v * kWidth);
      largest[v] = quantized > largest[v] ? quantized : largest[v];
    }
  });
  QUANTC_UNROLL for (int v = 0; v < Vectors; ++v)
      store_first(output + v * kWidth, largest[v], std::min(valid - v * kWidth, kWidth) * kSize);
}

/// With no loop over the taps, which few channels would not pay for.
template <int Side, int Width, class T>
QUANTC_INLINE bool pool_if_small(const PixelWindow& p, const Task& task) {
  const Window& w = p.window;
  if (!w.y.is_small(Side) || !w.x.is_small(Side)) return false;
  T* const outputs = task.output<T>();
  for_each_pooled_pixel<T>(
      p, task, Width, [&](int pixel, PixelsOf<T> input, int y, int x, Range channels) {
        const T* rows[Side];
        ptrdiff_t columns[Side];
        QUANTC_UNROLL for (int i = 0; i < Side; ++i) {
          rows[i] = input[w.y.nearest(y, i) * w.x.input];
          columns[i] = w.x.nearest(x, i) * p.input_stride;
        }
        for (int c = channels.begin; c < channels.end; c += Width) {
          Vector<T, Width> largest{};
          QUANTC_UNROLL for (int tap = 0; tap < Side * Side; ++tap) {
            const auto next = load<Vector<T, Width>>(rows[tap / Side] + c + columns[tap % Side]);
            largest = next > largest ? next : largest;
          }
          store_first(outputs + pixel * p.output_stride + c, largest,
                      std::min(channels.end - c, Width) * static_cast<int>(sizeof(T)));
        }
      });
  return true;
}

template <class Isa, class T>
__attribute__((flatten)) void int_max_pool(const PixelWindow& params, const Task& task) {
  constexpr int kWidth = sizeof(typename Isa::Bytes) / sizeof(T);
  const PixelWindow p = params;
  if (pool_if_small<2, kWidth, T>(p, task) || pool_if_small<3, kWidth, T>(p, task)) return;
  for_each_pooled_pixel<T>(
      p, task, kWidth, [&](int pixel, PixelsOf<T> input, int y, int x, Range channels) {
        T* output = task.output<T>() + pixel * p.output_stride;
        const Range rows = p.window.y.taps(y);
        const Range columns = p.window.x.taps(x);
        int c = channels.begin;
        for (; c + 3 * kWidth < channels.end; c += 4 * kWidth)
          store_largest<Isa, 4, T>(p.window, {input.data + c, input.stride}, rows, columns, y, x,
                                   output + c, channels.end - c);
        for (; c < channels.end; c += kWidth)
          store_largest<Isa, 1, T>(p.window, {input.data + c, input.stride}, rows, columns, y, x,
                                   output + c, channels.end - c);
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

/// The most quantized values whose sum fits 16 bits.
inline constexpr int kMostShortTaps = INT16_MAX / UINT8_MAX;

template <class Isa>
QUANTC_INLINE void sum_window(const Window& w, Pixels input, Range rows, Range columns, int y,
                              int x, typename Isa::Int (&sums)[4]) {
  using Int = typename Isa::Int;
  if (rows.size() * columns.size() > kMostShortTaps) {
    QUANTC_UNROLL for (Int& sum : sums) sum = Int{};
    for_each_source_pixel(w, input, rows, columns, y, x, [&](const uint8_t* source) {
      QUANTC_UNROLL for (int v = 0; v < 4; ++v) sums[v] +=
          Isa::load_bytes(source + v * Isa::kLanes);
    });
    return;
  }
  typename Isa::Short shorts[2] = {};
  for_each_source_pixel(w, input, rows, columns, y, x, [&](const uint8_t* source) {
    shorts[0] += Isa::load_widened(source);
    shorts[1] += Isa::load_widened(source + 2 * Isa::kLanes);
  });
  Isa::widen(shorts[0], sums[0], sums[1]);
  Isa::widen(shorts[1], sums[2], sums[3]);
}

/// The window's sums, less the zero points.
template <class Isa, class In>
QUANTC_INLINE void centred_sums(const Window& w, PixelsOf<In> input, int y, int x, int zero_point,
                                typename Isa::Float (&values)[4]) {
  const Range rows = w.y.taps(y);
  const Range columns = w.x.taps(x);
  const int count = rows.size() * columns.size();
  typename Isa::Int sums[4] = {};
  if constexpr (sizeof(In) == 1) {
    sum_window<Isa>(w, input, rows, columns, y, x, sums);
    QUANTC_UNROLL for (int v = 0; v < 4; ++v) values[v] =
        Isa::to_float(sums[v] - count * zero_point);
  } else {
    typename Isa::Int upper[4] = {};
    for_each_source_pixel(w, input, rows, columns, y, x, [&](const In* source) {
      QUANTC_UNROLL for (int v = 0; v < 4; ++v) {
        const auto quantized = Isa::load_words(source + v * Isa::kLanes);
        upper[v] += quantized >> 8;
        sums[v] += quantized & 255;
      }
    });
    QUANTC_UNROLL for (int v = 0; v < 4; ++v) values[v] =
        Isa::joined(upper[v] - count * (zero_point >> 8), sums[v] - count * (zero_point & 255));
  }
}

template <class Out, class In>
__attribute__((flatten)) void int_average_pool(const AveragePoolParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  constexpr int kWidth = 4 * Isa::kLanes;
  const AveragePoolParams p = params;
  const Window& w = p.pixels.window;
  const double ratio = double{p.input_scale} / p.output_scale;
  for_each_pooled_pixel<
      In>(p.pixels, task, kWidth, [&](int pixel, PixelsOf<In> input, int y, int x, Range channels) {
    auto* output = task.output<typename Out::Stored>() + pixel * p.pixels.output_stride;
    const auto multiplier = static_cast<float>(
        ratio / (w.y.divisor(y, p.count_padding != 0) * w.x.divisor(x, p.count_padding != 0)));
    for (int c = channels.begin; c < channels.end; c += kWidth) {
      typename Isa::Float values[4];
      centred_sums<Isa, In>(w, {input.data + c, input.stride}, y, x, p.input_zero_point, values);
      QUANTC_UNROLL for (auto& value : values) value *= multiplier;
      Out::write(p.output, values, output + c, channels.end - c);
    }
  });
}

}  // namespace QUANTC_KERNELS
