#pragma once

#include <type_traits>

#include "kernels/common/task.h"
#include "kernels/common/vector.h"

// Integer kernels keep activations channels-last and unsigned: int8 codes and their zero points
// are stored plus 128, which loses nothing.

namespace QUANTC_KERNELS {

struct OutputParams {
  int zero_point;
  float low;  ///< In steps from the zero point, or in real units for a float output.
  float high;
};

/// Stores the first `valid` of `values` as Out, which is uint8_t or float.
template <class Isa, class Out, int Vectors>
QUANTC_INLINE void store_output(const OutputParams& p, const typename Isa::Float (&values)[Vectors],
                                Out* to, int valid) {
  using Float = typename Isa::Float;
  const auto store_all = [&](Out * target) __attribute__((always_inline)) {
    typename Isa::Int codes[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      const Float clamped = Isa::clamp(values[v], splat<Float>(p.low), splat<Float>(p.high));
      if constexpr (std::is_same_v<Out, float>) {
        store(target + v * Isa::kLanes, clamped);
      } else {
        codes[v] = Isa::round(clamped) + p.zero_point;
      }
    }
    if constexpr (!std::is_same_v<Out, float>) Isa::store_bytes(target, codes);
  };
  if (__builtin_expect(valid >= Vectors * Isa::kLanes, 1)) {
    store_all(to);
    return;
  }
  Out whole[Vectors * Isa::kLanes];
  store_all(whole);
  for (int i = 0; i < valid; ++i) to[i] = whole[i];
}

/// The inputs of every integer layer, in order. The per-channel terms are padded to whole blocks.
enum LayerInput { kData, kWeights, kBias, kMultipliers, kFloatBias, kResidual, kFirstTable };

struct EpilogueParams {
  int channels;  ///< Of the output.
  int residual_zero_point;
  float residual_multiplier;
  OutputParams output;
};

/// A block of output channels.
struct ChannelBlock {
  int term;     ///< Where its bias and multipliers start.
  int channel;  ///< Where it starts in an output pixel.
  int valid;    ///< How many of its channels exist.
};

/// Turns a layer's sums into its output, as docs/arithmetic.md says.
template <class TheIsa, class Out, bool HasResidual>
class Epilogue {
 public:
  using Isa = TheIsa;
  using Int = typename Isa::Int;
  using Float = typename Isa::Float;

  Epilogue(const EpilogueParams& params, const Task& task)
      : params_(params),
        bias_(task.input<int32_t>(kBias)),
        multipliers_(task.input<float>(kMultipliers)),
        float_bias_(task.input<float>(kFloatBias)),
        residual_(task.input<uint8_t>(kResidual)),
        output_(task.output<Out>()) {}

  /// It also cancels the input's zero point, so kernels multiply the codes as they are.
  QUANTC_INLINE Int bias(const ChannelBlock& block, int vector) const {
    return load<Int>(bias_ + block.term + vector * Isa::kLanes);
  }

  /// `sums` include the bias.
  template <int Vectors>
  QUANTC_INLINE void finish(const Int (&sums)[Vectors], const ChannelBlock& block,
                            int pixel) const {
    const int position = pixel * params_.channels + block.channel;
    Float values[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      const int lane = v * Isa::kLanes;
      values[v] = Isa::to_float(sums[v]) * load<Float>(multipliers_ + block.term + lane);
      if (__builtin_expect(float_bias_ != nullptr, 0))
        values[v] += load<Float>(float_bias_ + block.term + lane);
      if constexpr (HasResidual) {
        values[v] += Isa::to_float(Isa::load_bytes(residual_ + position + lane) -
                                   params_.residual_zero_point) *
                     params_.residual_multiplier;
      }
    }
    store_output<Isa>(params_.output, values, output_ + position, block.valid);
  }

 private:
  EpilogueParams params_;
  const int32_t* bias_;
  const float* multipliers_;
  const float* float_bias_;
  const uint8_t* residual_;
  Out* output_;
};

}  // namespace QUANTC_KERNELS
