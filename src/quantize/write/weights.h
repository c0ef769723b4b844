#pragma once

#include <span>

#include "quantize/write/filters.h"

namespace quantc::quantization {

struct QuantizedWeights {
  Tensor integers;            ///< int8 within plus and minus 127, shaped as the weights.
  std::vector<float> scales;  ///< One per output channel, or a single one.
  Tensor bias;                ///< int32, one per output channel; unset without a bias.
  std::vector<float> bias_scales;
  Ints zero_points = {};  ///< Only stored weights have any.
};

/// The bias stays unset if an entry would not fit.
QuantizedWeights with_bias(const StoredWeights& stored, std::span<const float> bias,
                           float input_scale);

/// Symmetric weights, and the bias (one per channel, or empty) at input_scale times their scale.
/// `nudges`, if any, are added to the nearest quantized values, filter by filter. A scale is
/// widened where the bias would not otherwise fit, and its filter then takes none.
QuantizedWeights quantize_weights(const Filters& filters, std::span<const int8_t> nudges,
                                  std::span<const float> bias, float input_scale,
                                  const Scheme& scheme);

}  // namespace quantc::quantization
