#pragma once

#include "kernels/cuda/team.h"
#include "kernels/cuda/walk.h"
#include "kernels/integer/softmax.h"

namespace QUANTC_KERNELS::cuda {

/// From a score's distance to its peak.
QUANTC_GPU float softmax_units(float distance) {
  return distance > -kExpLimit ? two_to(distance * kLog2E) * kSoftmaxUnit : 0.0F;
}

/// From the sum of a row's whole units.
QUANTC_GPU float softmax_factor(const NormalizeParams& p, int64_t total) {
  return static_cast<float>(1 / (static_cast<double>(total > 0 ? total : 1) * p.constant));
}

template <class Out, int Threads, class In>
QUANTC_GPU void softmax_of_line(const NormalizeParams& p, const In* input, int input_stride,
                                typename Out::Stored* output, int output_stride) {
  using Members = Team<Threads>;
  const auto value = [&](int i) {
    return static_cast<float>(input[i * input_stride]) * p.input_scale;
  };
  float peak = -INFINITY;
  for (int i = Members::member(); i < p.length; i += Threads)
    peak = value(i) > peak ? value(i) : peak;
  peak = Members::largest(peak);
  int64_t total = 0;
  for (int i = Members::member(); i < p.length; i += Threads)
    total += static_cast<int>(softmax_units(value(i) - peak));
  const float factor = softmax_factor(p, Members::sum(total));
  for (int i = Members::member(); i < p.length; i += Threads)
    output[i * output_stride] = Out::stored(p.output, softmax_units(value(i) - peak) * factor);
}

/// A warp takes a row.
template <class Out, class In>
struct IntSoftmax : Warp {
  static QUANTC_GPU void run(const NormalizeParams& p, const Buffers& buffers, int row) {
    softmax_of_line<Out, kWarpThreads>(
        p, buffers.input<In>(0) + row * p.input_stride, 1,
        buffers.output<typename Out::Stored>() + row * p.output_stride, 1);
  }
};

template <class Out, class In>
void int_softmax(const NormalizeParams& p, const Launch& launch) {
  start<IntSoftmax<Out, In>>(p, p.rows, launch);
}

/// A thread takes a line, and its neighbours those beside it.
template <class Out, class In>
struct SoftmaxAcross {
  static QUANTC_GPU void run(const SoftmaxAcrossParams& params, const Buffers& buffers,
                             const WalkRun& run) {
    const NormalizeParams& p = params.softmax;
    softmax_of_line<Out, 1>(p, buffers.input<In>(0) + run.at[1], p.input_stride,
                            buffers.output<typename Out::Stored>() + run.at[0], p.output_stride);
  }
};

template <class Out, class In>
void softmax_across(const SoftmaxAcrossParams& p, const Launch& launch) {
  start_walk<SoftmaxAcross<Out, In>, 1>(p, launch);
}

}  // namespace QUANTC_KERNELS::cuda
