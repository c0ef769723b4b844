#include <algorithm>

#include "execute/reference/operators.h"

namespace quantc::reference {
namespace {

float gelu(float x, const float (&c)[3]) {
  const float square = std::min(x * x, kernels::kGeluLimit);
  return x / (1 + two_to(x * std::fma(square, std::fma(square, c[2], c[1]), c[0])));
}

float activated(float x, const ActivationFunction& f) {
  using enum kernels::Activation;
  const auto ramp = [&] { return std::clamp(x * f.alpha + f.beta, 0.0F, 1.0F); };
  switch (f.kind) {
    case kLeakyRelu:
    case kPRelu:
      return x < 0 ? x * f.alpha : x;
    case kHardSigmoid:
      return ramp();
    case kHardSwish:
      return x * ramp();
    case kSigmoid:
      return 1 / (1 + two_to(x * -kernels::kLog2E));
    case kSwish:
      return x / (1 + two_to(x * (f.alpha * -kernels::kLog2E)));
    case kGelu:
      return gelu(x, kernels::kGeluTerms);
    case kTanhGelu:
      return gelu(x, kernels::kTanhGeluTerms);
    default:
      return x;
  }
}

}  // namespace

std::vector<int32_t> centred(const Tensor& quantized, int64_t zero_point) {
  std::vector<int32_t> values = quantized.as_vector<int32_t>();
  for (int32_t& value : values) value = static_cast<int32_t>(value - zero_point);
  return values;
}

std::vector<int32_t> from_least(const Tensor& quantized) {
  return centred(quantized, quantized_range(quantized.dtype()).low);
}

size_t elements_within_axis(const Node& node) {
  return element_count(
      std::span(node.output()->shape()).subspan(node.attributes.get<int64_t>("axis") + 1));
}

float two_to(float exponent) {
  if (std::isnan(exponent)) return exponent;
  const float t = std::clamp(exponent, kernels::kLeastExponent, kernels::kGreatestExponent);
  const float n = std::rint(t);
  float power = kernels::kExp2Terms[3];
  for (const float term :
       {kernels::kExp2Terms[2], kernels::kExp2Terms[1], kernels::kExp2Terms[0], 1.0F})
    power = std::fma(t - n, power, term);
  return std::ldexp(power, static_cast<int>(n));
}

Tensor store(const Node& node, std::vector<float> values, std::span<const float> output_terms,
             size_t run) {
  OutputFormat format = OutputFormat::of(node);
  float& term = format.activation.is_none()                             ? format.high
                : format.activation.kind == kernels::Activation::kPRelu ? format.activation.alpha
                                                                        : format.inverse_scale;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!output_terms.empty()) term = output_terms[i / run % output_terms.size()];
    values[i] = std::clamp(activated(values[i], format.activation) * format.inverse_scale,
                           format.low, format.high);
  }
  if (format.dtype == DType::kF32) return Tensor::of(node.output()->shape(), values);
  Ints quantized(values.size());
  std::ranges::transform(values, quantized.begin(),
                         [&](float value) { return std::llrint(value) + format.zero_point; });
  return Tensor::from_integers(node.output()->type, quantized);
}

}  // namespace quantc::reference
