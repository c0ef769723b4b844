#pragma once

#include <span>

#include "ir/tensor.h"
#include "quantize/scheme.h"

namespace quantc {

struct QuantizedWeights {
  Tensor codes;               ///< int8 within plus and minus 127, shaped as the weights.
  std::vector<float> scales;  ///< One per output channel, or a single one.
  Tensor bias_codes;          ///< int32, one per output channel; unset without a bias.
  std::vector<float> bias_scales;
};

/// Symmetric weights, and the bias (one per channel, or empty) at input_scale times their scale.
/// A scale is widened where the bias would not otherwise fit.
QuantizedWeights quantize_weights(const Tensor& weights, size_t channel_axis,
                                  std::span<const float> bias, float input_scale,
                                  const Scheme& scheme);

}  // namespace quantc
