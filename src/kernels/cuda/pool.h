#pragma once

#include "kernels/cuda/team.h"
#include "kernels/cuda/walk.h"
#include "kernels/integer/pool.h"

namespace QUANTC_KERNELS::cuda {

inline int runs_of(const PixelWindow& p) {
  return p.window.batch * p.window.output_pixels() * runs_in(p.window.channels);
}

/// One run of channels of one output pixel.
template <class T>
struct PixelRun {
  int y;
  int x;
  int valid;
  const T* image;  ///< At the run's channel.
  int output;

  QUANTC_GPU PixelRun(const PixelWindow& p, const Buffers& buffers, int index) {
    const Window& w = p.window;
    const int pixel = index / runs_in(w.channels);
    const int channel = index % runs_in(w.channels) * kRun;
    const int row = pixel / w.x.output;
    y = row % w.y.output;
    x = pixel % w.x.output;
    valid = w.channels - channel;
    image = buffers.input<T>(0) + row / w.y.output * w.input_pixels() * p.input_stride + channel;
    output = pixel * p.output_stride + channel;
  }

  QUANTC_GPU QuantizedRun<T> quantized_at(const PixelWindow& p, int row, int column) const {
    return QuantizedRun<T>::load(image + (row * p.window.x.input + column) * p.input_stride);
  }
};

/// Calls `body(row, column)` for a member's share of the input under the window at (y, x). Returns
/// the size of all shares together.
template <int Threads, class Body>
QUANTC_GPU int for_each_source(const Window& w, int y, int x, Body body) {
  const Range rows = w.y.taps(y);
  const Range columns = w.x.taps(x);
  if constexpr (Threads == 1) {
    for (int i = rows.begin; i < rows.end; ++i) {
      for (int j = columns.begin; j < columns.end; ++j) body(w.y.source(y, i), w.x.source(x, j));
    }
  } else {
    for (int i = Team<Threads>::member(); i < rows.size() * columns.size(); i += Threads)
      body(w.y.source(y, rows.begin + i / columns.size()),
           w.x.source(x, columns.begin + i % columns.size()));
  }
  return rows.size() * columns.size();
}

template <class T>
struct IntMaxPool {
  template <int Threads>
  struct By : Team<Threads> {
    static QUANTC_GPU void run(const PixelWindow& p, const Buffers& buffers, int item) {
      const auto larger = [](uint32_t a, uint32_t b) { return b > a ? b : a; };
      const PixelRun<T> run(p, buffers, item);
      Run<uint32_t> largest{};
      for_each_source<Threads>(p.window, run.y, run.x, [&](int row, int column) {
        const auto quantized = run.quantized_at(p, row, column);
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) largest.at[i] =
            larger(largest.at[i], quantized[i]);
      });
      QUANTC_UNROLL for (uint32_t& q : largest.at) q = Team<Threads>::combined(q, larger);
      if (Team<Threads>::member() == 0)
        QuantizedRun<T>::pack(largest).store(buffers.output<T>() + run.output, run.valid);
    }
  };
};

struct SmallPoolParams {
  PixelWindow pixels;
  Divisor runs{ceil_div(pixels.window.channels, 2 * kRun)};
  Divisor width{pixels.window.x.output};
  Divisor height{pixels.window.y.output};
};

/// For a square of adjacent taps. All the loads start at once. A thread has two runs.
template <int Side>
struct SmallMaxPool : Kernel<> {
  static QUANTC_GPU void run(const SmallPoolParams& params, const Buffers& buffers, int item) {
    const PixelWindow& p = params.pixels;
    const Window& w = p.window;
    const auto [pixel, run] = params.runs.divide(item);
    const auto [row, x] = params.width.divide(pixel);
    const auto [image, y] = params.height.divide(row);
    const int channel = run * 2 * kRun;
    Words<4> even{};
    Words<4> odd{};
    QUANTC_UNROLL for (int tap = 0; tap < Side * Side; ++tap) {
      const int source =
          (image * w.y.input + w.y.nearest(y, tap / Side)) * w.x.input + w.x.nearest(x, tap % Side);
      const auto quantized = same_bits<Words<4>>(
          ByteRuns<2>::load(buffers.input<uint8_t>(0) + source * p.input_stride + channel));
      QUANTC_UNROLL for (int i = 0; i < 4; ++i) {
        even.at[i] = larger_halves(even.at[i], quantized.at[i] & 0x00FF00FF);
        odd.at[i] = larger_halves(odd.at[i], quantized.at[i]);
      }
    }
    QUANTC_UNROLL for (int i = 0; i < 4; ++i) even.at[i] |= odd.at[i] & 0xFF00FF00;
    same_bits<ByteRuns<2>>(even).store(
        buffers.output<uint8_t>() + pixel * p.output_stride + channel, w.channels - channel);
  }
};

template <int Side>
bool start_if_small(const PixelWindow& p, const Launch& launch) {
  if (!p.window.y.is_small(Side) || !p.window.x.is_small(Side)) return false;
  const SmallPoolParams params{p};
  start<SmallMaxPool<Side>>(params, p.window.batch * p.window.output_pixels() * params.runs.value(),
                            launch);
  return true;
}

template <class T>
void int_max_pool(const PixelWindow& p, const Launch& launch) {
  if (runs_of(p) == 0) return;
  if constexpr (sizeof(T) == 1) {
    if (start_if_small<2>(p, launch) || start_if_small<3>(p, launch)) return;
  }
  start_in_teams<IntMaxPool<T>::template By>(p, runs_of(p), p.window.taps(), launch);
}

template <class Out, class In>
struct IntAveragePool {
  template <int Threads>
  struct By : Team<Threads> {
    static QUANTC_GPU void run(const AveragePoolParams& p, const Buffers& buffers, int item) {
      const Window& w = p.pixels.window;
      const PixelRun<In> run(p.pixels, buffers, item);
      using Sum = std::conditional_t<sizeof(In) == 1, int, int64_t>;
      Run<Sum> sums{};
      const int count = for_each_source<Threads>(w, run.y, run.x, [&](int row, int column) {
        const auto quantized = run.quantized_at(p.pixels, row, column);
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) sums.at[i] += quantized[i];
      });
      QUANTC_UNROLL for (Sum& sum : sums.at) sum = Team<Threads>::sum(sum);
      if (Team<Threads>::member() != 0) return;
      const bool padding = p.count_padding != 0;
      const auto multiplier =
          static_cast<float>(double{p.input_scale} / p.output_scale /
                             (w.y.divisor(run.y, padding) * w.x.divisor(run.x, padding)));
      Out::write(
          p.output, buffers.output<typename Out::Stored>() + run.output, run.valid, [&](int i) {
            return static_cast<float>(sums.at[i] - Sum{count} * p.input_zero_point) * multiplier;
          });
    }
  };
};

template <class Out, class In>
void int_average_pool(const AveragePoolParams& p, const Launch& launch) {
  start_in_teams<IntAveragePool<Out, In>::template By>(p, runs_of(p.pixels), p.pixels.window.taps(),
                                                       launch);
}

}  // namespace QUANTC_KERNELS::cuda
