#include "quantize/weights.h"

#include <cmath>

#include "kernels/generic/quantize.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

constexpr float kLargestCode = 127;
/// Half of int32's range, which leaves the other half for the products.
constexpr double kLargestBiasCode = 0x1p30;
constexpr float kLeastScale = 0x1p-60F;

float choose_scale(float largest_weight, float largest_bias, float input_scale,
                   const Scheme& scheme) {
  const auto for_bias =
      static_cast<float>(std::min(largest_bias / (input_scale * kLargestBiasCode), 0x1p100));
  // Any scale suits zeros; a fine one keeps their bias exact.
  if (largest_weight == 0 && largest_bias == 0) largest_weight = 1;
  // power2 is Relay's rule: the range, not the scale, is rounded up, and it spans 128 steps.
  const float for_weights = scheme.power2_weights && largest_weight > 0
                                ? power_of_two_above(largest_weight) / 128
                                : largest_weight / kLargestCode;
  const float scale = std::max({for_weights, for_bias, kLeastScale});
  return scheme.power2_weights || scheme.power_of_2 ? power_of_two_above(scale) : scale;
}

}  // namespace

QuantizedWeights quantize_weights(const Tensor& weights, size_t channel_axis,
                                  std::span<const float> bias, float input_scale,
                                  const Scheme& scheme) {
  const Shape& shape = weights.shape();
  const auto values = weights.values<float>();
  const size_t scale_count = scheme.per_channel ? static_cast<size_t>(shape[channel_axis]) : 1;
  const auto run = static_cast<size_t>(extent_of(shape, channel_axis + 1, shape.size()));
  const auto for_each_weight = [&](auto visit) {
    for (size_t first = 0; first < values.size(); first += run) {
      const size_t channel = first / run % scale_count;
      for (size_t i = first; i < first + run; ++i) visit(i, channel);
    }
  };
  std::vector<float> largest_weight(scale_count);
  std::vector<float> largest_bias(scale_count);
  for_each_weight([&](size_t i, size_t channel) {
    largest_weight[channel] = std::max(largest_weight[channel], std::abs(values[i]));
  });
  for (size_t i = 0; i < bias.size(); ++i)
    largest_bias[i % scale_count] = std::max(largest_bias[i % scale_count], std::abs(bias[i]));

  QuantizedWeights result{Tensor({DType::kS8, shape}), {}, {}, {}};
  for (size_t channel = 0; channel < scale_count; ++channel) {
    result.scales.push_back(
        choose_scale(largest_weight[channel], largest_bias[channel], input_scale, scheme));
    result.bias_scales.push_back(input_scale * result.scales.back());
  }
  const auto codes = result.codes.mutable_values<int8_t>();
  for_each_weight([&](size_t i, size_t channel) {
    codes[i] = static_cast<int8_t>(kernels::round_to_even(
        std::clamp(values[i] / result.scales[channel], -kLargestCode, kLargestCode)));
  });
  std::vector<int32_t> bias_codes;
  for (size_t i = 0; i < bias.size(); ++i) {
    const double steps = double{bias[i]} / result.bias_scales[i % scale_count];
    bias_codes.push_back(
        static_cast<int32_t>(std::lrint(std::clamp(steps, -kLargestBiasCode, kLargestBiasCode))));
  }
  // The groups of a ConvTranspose share their scales, but the bias lists every filter.
  for (size_t i = scale_count; scale_count > 1 && i < bias.size(); ++i)
    result.bias_scales.push_back(float{result.bias_scales[i - scale_count]});
  if (!bias.empty()) result.bias_codes = Tensor::list(bias_codes);
  return result;
}

}  // namespace quantc
