#pragma once

#include <cmath>
#include <cstring>

#include "kernels/common/activation.h"
#include "kernels/cuda/instructions.h"

// nvcc contracts none of this, given -fmad=false.

namespace QUANTC_KERNELS::cuda {

/// Adding it to a small float rounds that, and leaves the whole number in the low bits.
inline constexpr float kNoFraction = 0x1.8p23F;

template <class To, class From>
QUANTC_GPU To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

QUANTC_GPU float clamped(float x, float low, float high) { return fminf(fmaxf(x, low), high); }

QUANTC_GPU float or_zero(float x) { return std::isnan(x) ? 0.0F : x; }

QUANTC_GPU float two_to(float exponent) {
  constexpr float kC[] = {kExp2Terms[0], kExp2Terms[1], kExp2Terms[2], kExp2Terms[3]};
  const float t = clamped(exponent, kLeastExponent, kGreatestExponent);
  const float shifted = t + kNoFraction;
  const float f = t - (shifted - kNoFraction);
  const float power = fmaf(f, fmaf(f, fmaf(f, fmaf(f, kC[3], kC[2]), kC[1]), kC[0]), 1.0F);
  return same_bits<float>(same_bits<uint32_t>(power) + (same_bits<uint32_t>(shifted) << 23));
}

template <bool Tanh>
QUANTC_GPU float gelu(float x) {
  constexpr float kC[] = {Tanh ? kTanhGeluTerms[0] : kGeluTerms[0],
                          Tanh ? kTanhGeluTerms[1] : kGeluTerms[1],
                          Tanh ? kTanhGeluTerms[2] : kGeluTerms[2]};
  const float square = fminf(x * x, kGeluLimit);
  return x / (1.0F + two_to(x * fmaf(square, fmaf(square, kC[2], kC[1]), kC[0])));
}

template <Activation Function>
QUANTC_GPU float activate(float x, float alpha, float beta) {
  if constexpr (Function == Activation::kLeakyRelu) return x < 0 ? x * alpha : x;
  if constexpr (Function == Activation::kHardSigmoid) return clamped(x * alpha + beta, 0, 1);
  if constexpr (Function == Activation::kHardSwish) return x * clamped(x * alpha + beta, 0, 1);
  if constexpr (Function == Activation::kSigmoid) return 1.0F / (1.0F + two_to(x * -kLog2E));
  if constexpr (Function == Activation::kSwish) return x / (1.0F + two_to(x * (alpha * -kLog2E)));
  if constexpr (Function == Activation::kGelu) return gelu<false>(x);
  if constexpr (Function == Activation::kTanhGelu) return gelu<true>(x);
  return x;
}

}  // namespace QUANTC_KERNELS::cuda
