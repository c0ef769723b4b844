#pragma once

#include "kernels/integer/epilogue.h"
#include "kernels/integer/staging.h"

// An operator on each channel that a 1x1 layer applies as it stages its input, so that the result
// never goes to memory. The arithmetic is that of the operator's own kernel in elementwise.h.

namespace QUANTC_KERNELS {

struct PrologueParams {
  int zero_points[2];  ///< A gate's: of the data, and its own.
  float multiplier;
  int gate_stride;  ///< From image to image.
  OutputParams output;
};

/// One vector of channels of a BatchNorm.
template <class Isa>
struct Rescale {
  using Float = typename Isa::Float;
  Float factors;
  Float addends;

  static QUANTC_INLINE Rescale at(const PrologueParams& /*p*/, const Task& task, int /*image*/,
                                  int channel) {
    return {load<Float>(task.input<float>(kPrologueFactors) + channel),
            load<Float>(task.input<float>(kPrologueAddends) + channel)};
  }
  QUANTC_INLINE Float apply(const PrologueParams& /*p*/, typename Isa::Int quantized) const {
    return Isa::to_float(quantized) * factors + addends;
  }
};

/// One vector of channels of a squeeze-excite's product.
template <class Isa, class T>
struct Gate {
  using Float = typename Isa::Float;
  Float gates;

  static QUANTC_INLINE Gate at(const PrologueParams& p, const Task& task, int image, int channel) {
    const T* quantized = task.input<T>(kPrologueFactors) + image * p.gate_stride + channel;
    return {Isa::to_float(load_quantized<Isa>(quantized) - p.zero_points[1])};
  }
  QUANTC_INLINE Float apply(const PrologueParams& p, typename Isa::Int quantized) const {
    return Isa::to_float(quantized - p.zero_points[0]) * gates * p.multiplier;
  }
};

template <class Isa, class Prologue, int Vectors>
QUANTC_INLINE void stage_channels(const PrologueParams& p, const Task& task, int image, int channel,
                                  Pixels input, int count, ptrdiff_t stride,
                                  typename Isa::Operand* staged) {
  using Out = Output<Isa, uint8_t, Activation::kNone>;
  constexpr int kWidth = Vectors * Isa::kLanes;
  Prologue terms[Vectors];
  QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) terms[v] =
      Prologue::at(p, task, image, channel + v * Isa::kLanes);
  const uint8_t* from = input.data + channel;
  for (staged += channel; count > 0; --count, from += input.stride, staged += stride) {
    typename Isa::Float values[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) values[v] =
        terms[v].apply(p, Isa::load_bytes(from + v * Isa::kLanes));
    if constexpr (Isa::kTile.converts()) {
      uint8_t quantized[kWidth];
      Out::write(p.output, values, quantized, kWidth);
      copy_operands<Isa>(staged, quantized, kWidth);
    } else {
      Out::write(p.output, values, staged, kWidth);
    }
  }
}

/// As stage_pixels() at stride 1. `stride` leaves room for whole blocks of four vectors.
template <class Isa, class Prologue>
__attribute__((noinline)) void stage_through(const PrologueParams& params, const Task& task,
                                             const Window& w, Pixels input, Range pixels,
                                             int stride, typename Isa::Operand* staged) {
  constexpr int kPixelsAtOnce = 16;  // few enough for the processor to prefetch each one's channels
  const PrologueParams p = params;
  const int channels = w.channels;
  for (int first = pixels.begin, count = 0; first < pixels.end; first += count) {
    const int image = first / w.input_pixels();
    count = std::min({kPixelsAtOnce, pixels.end - first, (image + 1) * w.input_pixels() - first});
    auto* to = staged + (first - pixels.begin) * stride;
    int channel = 0;
    for (; channel + 2 * Isa::kLanes < channels; channel += 4 * Isa::kLanes)
      stage_channels<Isa, Prologue, 4>(p, task, image, channel, input.from(first), count, stride,
                                       to);
    if (channel < channels)
      stage_channels<Isa, Prologue, 2>(p, task, image, channel, input.from(first), count, stride,
                                       to);
  }
}

}  // namespace QUANTC_KERNELS
