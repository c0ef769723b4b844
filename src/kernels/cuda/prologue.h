#pragma once

#include "kernels/cuda/layer_params.h"
#include "kernels/cuda/output.h"

// What a 1x1 layer applies to a run of its input's channels, ahead of the products. The arithmetic
// is that of the operator's own kernel in elementwise.h.

namespace QUANTC_KERNELS::cuda {

/// A BatchNorm.
struct Rescale {
  static QUANTC_GPU Run<float> apply(const LayerParams& /*p*/, const Buffers& buffers,
                                     int /*pixel*/, int channel, const ByteRun& quantized) {
    auto values = load_aligned<Run<float>>(buffers.input<float>(kPrologueFactors) + channel);
    const auto addends = load_aligned<Run<float>>(buffers.input<float>(kPrologueAddends) + channel);
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] =
        quantized.centred(i, 0) * values.at[i] + addends.at[i];
    return values;
  }
};

/// A squeeze-excite's product.
template <class T>
struct Gate {
  static QUANTC_GPU Run<float> apply(const LayerParams& layer, const Buffers& buffers, int pixel,
                                     int channel, const ByteRun& quantized) {
    const PrologueParams& p = layer.prologue;
    const auto gates = QuantizedRun<T>::load(buffers.input<T>(kPrologueFactors) +
                                             layer.patches.image(pixel) * p.gate_stride + channel);
    Run<float> values;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] =
        quantized.centred(i, p.zero_points[0]) * gates.centred(i, p.zero_points[1]) * p.multiplier;
    return values;
  }
};

/// Of `Count` words of a pixel, from a `channel` that is a multiple of 4.
template <class Prologue, int Count>
QUANTC_GPU Words<Count> through(const LayerParams& p, const Buffers& buffers, int pixel,
                                int channel, Words<Count> words) {
  const OutputParams& format = p.prologue.output;
  QUANTC_UNROLL for (int i = 0; i < Count; i += 2) {
    const int second = lesser(i + 1, Count - 1);
    const Run<float> values =
        Prologue::apply(p, buffers, pixel, channel + 4 * i, {{{words.at[i], words.at[second]}}});
    Run<uint32_t> results;
    QUANTC_UNROLL for (int j = 0; j < kRun; ++j) results.at[j] =
        PlainBytes::result(format, values.at[j], format.high);
    const ByteRun rounded = ByteRun::pack(results);
    words.at[second] = rounded.words.at[1];
    words.at[i] = rounded.words.at[0];
  }
  return words;
}

}  // namespace QUANTC_KERNELS::cuda
