#pragma once

#include "kernels/cuda/moments.h"
#include "kernels/generic/normalize.h"

namespace QUANTC_KERNELS::cuda {

struct FloatLayerNorm : Warp {
  static QUANTC_GPU void run(const LayerNormParams& p, const Buffers& buffers, int row) {
    const float* input = buffers.input<float>(0) + row * p.width;
    const auto* bias = buffers.input<float>(2);
    const Standardizer standard =
        standardizer_of([&](int i) { return input[i]; }, p.width, p.epsilon);
    for (int i = member(); i < p.width; i += kWarpThreads) {
      const int index = row * p.width + i;
      buffers.output<float>()[index] = (input[i] - standard.mean) * standard.factor *
                                           buffers.input<float>(1)[p.scale.offset(index)] +
                                       (bias != nullptr ? bias[p.bias.offset(index)] : 0.0F);
    }
    if (member() == 0 && p.outputs > 1) buffers.output<float>(1)[row] = standard.mean;
    if (member() == 0 && p.outputs > 2) buffers.output<float>(2)[row] = standard.factor;
  }
};

inline void float_layer_norm(const LayerNormParams& p, const Launch& launch) {
  start<FloatLayerNorm>(p, p.rows, launch);
}

template <bool Logarithm>
struct FloatSoftmax {
  template <int Threads>
  struct By : Team<Threads> {
    static QUANTC_GPU void run(const Lines& p, const Buffers& buffers, int line) {
      const float* input = buffers.input<float>(0) + p.origin(line);
      float* output = buffers.output<float>() + p.origin(line);
      const auto for_each_own = [&](auto body) {
        for (int i = Team<Threads>::member(); i < p.extent; i += Threads) body(i * p.inner);
      };
      float peak = -INFINITY;
      for_each_own([&](int i) { peak = input[i] > peak ? input[i] : peak; });
      peak = Team<Threads>::largest(peak);
      float total = 0;
      for_each_own([&](int i) { total += std::exp(input[i] - peak); });
      total = Team<Threads>::sum(total);
      for_each_own([&](int i) {
        const float distance = input[i] - peak;
        output[i] = Logarithm ? distance - std::log(total) : std::exp(distance) / total;
      });
    }
  };
};

template <bool Logarithm>
void softmax(const Lines& p, const Launch& launch) {
  start_in_teams<FloatSoftmax<Logarithm>::template By>(p, p.count(), p.extent, launch);
}

}  // namespace QUANTC_KERNELS::cuda
