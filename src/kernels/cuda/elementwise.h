#pragma once

#include "kernels/cuda/walk.h"
#include "kernels/integer/elementwise.h"

// Here and in the other files that have a namesake below kernels/integer/, a step takes the
// parameters and the inputs of the CPU's kernel of its name.

namespace QUANTC_KERNELS::cuda {

template <class In, class Stored>
struct LookUp {
  static QUANTC_GPU void run(const Walk& /*walk*/, const Buffers& buffers, const WalkRun& run) {
    const auto quantized = QuantizedRun<In>::load(buffers.input<In>(0) + run.at[1]);
    Run<uint32_t> results;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) results.at[i] =
        buffers.input<Stored>(1)[quantized[i]];
    QuantizedRun<Stored>::pack(results).store(buffers.output<Stored>() + run.at[0], run.valid);
  }
};

template <class In, class Stored>
void look_up_wide(const Walk& walk, const Launch& launch) {
  start_walk<LookUp<In, Stored>>(walk, launch);
}

inline void look_up(const Walk& walk, const Launch& launch) {
  look_up_wide<uint8_t, uint8_t>(walk, launch);
}

template <class Out, class In>
struct Affine {
  static QUANTC_GPU void run(const AffineParams& p, const Buffers& buffers, const WalkRun& run) {
    const auto quantized = QuantizedRun<In>::load(buffers.input<In>(0) + run.at[1]);
    const Run<float> multipliers = load_run(buffers.input<float>(1) + run.at[2]);
    const Run<float> addends = load_run(buffers.input<float>(2) + run.at[2]);
    Out::write(p.output, buffers.output<typename Out::Stored>() + run.at[0], run.valid,
               [&](int i) { return quantized.centred(i, 0) * multipliers.at[i] + addends.at[i]; });
  }
};

template <class Out, class In>
void affine(const AffineParams& p, const Launch& launch) {
  start_walk<Affine<Out, In>>(p, launch);
}

template <class Out, bool IsProduct, class First, class Second>
struct Combine {
  static QUANTC_GPU void run(const CombineParams& p, const Buffers& buffers, const WalkRun& run) {
    const auto first = QuantizedRun<First>::load(buffers.input<First>(0) + run.at[1]);
    const auto second = QuantizedRun<Second>::load(buffers.input<Second>(1) + run.at[2]);
    const bool repeats = p.walk.column_strides[2] == 0;
    Out::write(p.output, buffers.output<typename Out::Stored>() + run.at[0], run.valid, [&](int i) {
      const float a = first.centred(i, p.zero_points[0]);
      const float b =
          repeats ? second.centred(0, p.zero_points[1]) : second.centred(i, p.zero_points[1]);
      return IsProduct ? a * b * p.multipliers[0] : a * p.multipliers[0] + b * p.multipliers[1];
    });
  }
};

template <class Out, bool IsProduct, class First, class Second>
void combine(const CombineParams& p, const Launch& launch) {
  start_walk<Combine<Out, IsProduct, First, Second>>(p, launch);
}

}  // namespace QUANTC_KERNELS::cuda
