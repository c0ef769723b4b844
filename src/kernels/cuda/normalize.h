#pragma once

#include "kernels/cuda/moments.h"
#include "kernels/cuda/output.h"
#include "kernels/integer/normalize.h"

// A warp takes a row.

namespace QUANTC_KERNELS::cuda {

template <class Out, class In>
struct IntLayerNorm : Warp {
  static QUANTC_GPU void run(const NormalizeParams& p, const Buffers& buffers, int row) {
    const In* input = buffers.input<In>(0) + row * p.input_stride;
    auto* output = buffers.output<typename Out::Stored>() + row * p.output_stride;
    SumOf<In> quantized = 0;
    SumOf<In> squares = 0;
    for (int i = member(); i < p.length; i += kWarpThreads) {
      quantized += input[i];
      squares += SumOf<In>{input[i]} * input[i];
    }
    quantized = sum(quantized);
    const auto [mean, factor] = quantized_standardizer(p, quantized, sum(squares));
    for (int i = member(); i < p.length; i += kWarpThreads) {
      const float standard = (static_cast<float>(input[i]) - mean) * factor;
      output[i] =
          Out::stored(p.output, standard * buffers.input<float>(1)[i] + buffers.input<float>(2)[i]);
    }
  }
};

template <class Out, class In>
void int_layer_norm(const NormalizeParams& p, const Launch& launch) {
  start<IntLayerNorm<Out, In>>(p, p.rows, launch);
}

template <class Stored>
struct QuantizeNormalized : Warp {
  static QUANTC_GPU void run(const FloatNormParams& p, const Buffers& buffers, int row) {
    const int first = row * p.length;
    const auto* data = buffers.input<float>(0);
    const auto* addend = buffers.input<float>(1);
    const auto value = [&](int i) {
      return addend != nullptr ? data[first + i] + addend[first + i] : data[first + i];
    };
    const Standardizer standard = standardizer_of(value, p.length, p.epsilon);
    for (int i = member(); i < p.length; i += kWarpThreads) {
      const float own = value(i);
      if (addend != nullptr) buffers.output<float>(1)[first + i] = own;
      const float normalized =
          (own - standard.mean) * standard.factor * buffers.input<float>(2)[i] +
          buffers.input<float>(3)[i];
      if (p.keeps_floats != 0)
        buffers.output<float>(addend != nullptr ? 2 : 1)[first + i] = normalized;
      const float scaled = normalized * buffers.input<float>(5)[i] + buffers.input<float>(6)[i];
      buffers.output<Stored>()[row * p.output_stride + i] =
          Plain<Stored>::stored(p.output, or_zero(scaled / buffers.input<float>(4)[i]));
    }
  }
};

template <class Stored>
void quantize_normalized(const FloatNormParams& p, const Launch& launch) {
  start<QuantizeNormalized<Stored>>(p, p.rows, launch);
}

}  // namespace QUANTC_KERNELS::cuda
