#pragma once

#include "kernels/cuda/output.h"
#include "kernels/cuda/team.h"
#include "kernels/integer/normalize.h"

// A warp takes a row.

namespace QUANTC_KERNELS::cuda {

template <class Out, class In>
struct IntSoftmax : Warp {
  static QUANTC_GPU void run(const NormalizeParams& p, const Buffers& buffers, int row) {
    const In* input = buffers.input<In>(0) + row * p.input_stride;
    auto* output = buffers.output<typename Out::Stored>() + row * p.output_stride;
    const auto value = [&](int i) { return static_cast<float>(input[i]) * p.input_scale; };
    float peak = -INFINITY;
    for (int i = member(); i < p.length; i += kWarpThreads)
      peak = value(i) > peak ? value(i) : peak;
    peak = largest(peak);
    const auto units = [&](int i) {
      const float distance = value(i) - peak;
      return distance > -kExpLimit ? two_to(distance * kLog2E) * kSoftmaxUnit : 0.0F;
    };
    int64_t total = 0;
    for (int i = member(); i < p.length; i += kWarpThreads) total += static_cast<int>(units(i));
    total = sum(total);
    const auto factor =
        static_cast<float>(1 / (static_cast<double>(total > 0 ? total : 1) * p.constant));
    for (int i = member(); i < p.length; i += kWarpThreads)
      output[i] = Out::stored(p.output, units(i) * factor);
  }
};

template <class Out, class In>
void int_softmax(const NormalizeParams& p, const Launch& launch) {
  start<IntSoftmax<Out, In>>(p, p.rows, launch);
}

}  // namespace QUANTC_KERNELS::cuda
