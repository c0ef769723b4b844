#include "quantize/write/weights.h"

#include <cmath>

namespace quantc::quantization {
namespace {

/// Half of int32's range, which leaves the other half for the products.
constexpr double kLargestBias = 0x1p30;
/// Of a weight, and of a sum, which are then normal numbers.
constexpr float kLeastScale = 0x1p-120F;
constexpr float kScaleOfZeros = 0x1p-7F;

float widened_for_bias(float scale, float largest_bias, float input_scale, const Scheme& scheme) {
  // Any scale suits zeros; a fine one keeps their bias exact.
  if (scale == 0 && largest_bias == 0) return kScaleOfZeros;
  const auto for_bias =
      static_cast<float>(std::min(largest_bias / (input_scale * kLargestBias), 0x1p100));
  scale = std::max({scale, for_bias, kLeastScale, kLeastScale / input_scale});
  return scheme.power2_weights || scheme.power_of_2 ? power_of_two_above(scale) : scale;
}

}  // namespace

QuantizedWeights with_bias(const StoredWeights& stored, std::span<const float> bias,
                           float input_scale) {
  QuantizedWeights result{stored.integers, stored.scales, {}, {}, stored.zero_points};
  std::vector<int32_t> quantized;
  for (size_t i = 0; i < bias.size(); ++i) {
    const float scale = input_scale * stored.scales[i % stored.scales.size()];
    if (!std::isnormal(scale) || std::abs(bias[i] / scale) > kLargestBias) return result;
    quantized.push_back(static_cast<int32_t>(std::lrint(double{bias[i]} / scale)));
    if (i == 0 || stored.scales.size() > 1) result.bias_scales.push_back(scale);
  }
  result.bias = Tensor::list(quantized);
  return result;
}

QuantizedWeights quantize_weights(const Filters& filters, std::span<const int8_t> nudges,
                                  std::span<const float> bias, float input_scale,
                                  const Scheme& scheme) {
  const size_t scale_count = filters.scales().size();
  std::vector<float> largest_bias(scale_count);
  for (size_t i = 0; i < bias.size(); ++i)
    largest_bias[i % scale_count] = std::max(largest_bias[i % scale_count], std::abs(bias[i]));

  QuantizedWeights result{Tensor({DType::kS8, filters.tensor().shape()}), {}, {}, {}};
  for (size_t i = 0; i < scale_count; ++i) {
    result.scales.push_back(
        widened_for_bias(filters.scale(i), largest_bias[i], input_scale, scheme));
    result.bias_scales.push_back(input_scale * result.scales.back());
  }
  const auto quantized = result.integers.mutable_values<int8_t>();
#pragma omp parallel for
  for (size_t filter = 0; filter < filters.count(); ++filter) {
    const float scale = result.scales[scale_count > 1 ? filter % scale_count : 0];
    const bool nudged = !nudges.empty() && scale == filters.scale(filter);
    WeightBudget budget(filters);
    for (size_t column = 0; column < filters.depth(); ++column) {
      const int wanted = nearest_weight(filters.at(filter, column) / scale) +
                         (nudged ? nudges[filter * filters.depth() + column] : 0);
      quantized[filters.index(filter, column)] =
          static_cast<int8_t>(budget.take(column, static_cast<float>(wanted)));
    }
  }
  std::vector<int32_t> rounded_bias;
  for (size_t i = 0; i < bias.size(); ++i) {
    const double steps = double{bias[i]} / result.bias_scales[i % scale_count];
    rounded_bias.push_back(
        static_cast<int32_t>(std::lrint(std::clamp(steps, -kLargestBias, kLargestBias))));
  }
  // The groups of a ConvTranspose share their scales, but the bias lists every filter.
  for (size_t i = scale_count; scale_count > 1 && i < bias.size(); ++i)
    result.bias_scales.push_back(float{result.bias_scales[i - scale_count]});
  if (!bias.empty()) result.bias = Tensor::list(rounded_bias);
  return result;
}

}  // namespace quantc::quantization
