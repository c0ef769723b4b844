#pragma once

#include "kernels/cuda/pool.h"
#include "kernels/generic/pool.h"

// Pools over planes. An item is one output element.

namespace QUANTC_KERNELS::cuda {

template <class T, bool Average>
struct PlanePool {
  template <int Threads>
  struct By : Team<Threads> {
    static QUANTC_GPU void run(const PoolParams& p, const Buffers& buffers, int item) {
      const Window& w = p.window;
      const int y = item / w.x.output % w.y.output;
      const int x = item % w.x.output;
      const T* plane = buffers.input<T>(0) + item / w.output_pixels() * w.input_pixels();
      const auto fold = [](float a, float b) { return Average ? a + b : b > a ? b : a; };
      float result = Average ? 0.0F : static_cast<float>(std::numeric_limits<T>::lowest());
      for_each_source<Threads>(w, y, x, [&](int row, int column) {
        result = fold(result, plane[row * w.x.input + column]);
      });
      result = Team<Threads>::combined(result, fold);
      const bool padding = p.count_padding != 0;
      if (Average) result /= static_cast<float>(w.y.divisor(y, padding) * w.x.divisor(x, padding));
      if (Team<Threads>::member() == 0) buffers.output<T>()[item] = static_cast<T>(result);
    }
  };

  static void enqueue(const PoolParams& p, const Launch& launch) {
    const Window& w = p.window;
    start_in_teams<By>(p, w.batch * w.channels * w.output_pixels(), w.taps(), launch);
  }
};

template <class T>
void max_pool(const PoolParams& p, const Launch& launch) {
  PlanePool<T, false>::enqueue(p, launch);
}

inline void average_pool(const PoolParams& p, const Launch& launch) {
  PlanePool<float, true>::enqueue(p, launch);
}

}  // namespace QUANTC_KERNELS::cuda
