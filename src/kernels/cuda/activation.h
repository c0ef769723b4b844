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

QUANTC_GPU float exponential(float x) {
  constexpr float kC[] = {kExp2Terms[0], kExp2Terms[1], kExp2Terms[2], kExp2Terms[3]};
  const float t = clamped(x, -kExpLimit, kExpLimit) * kLog2E;
  const float shifted = t + kNoFraction;
  const float f = t - (shifted - kNoFraction);
  const float power = 1.0F + f * (kC[0] + f * (kC[1] + f * (kC[2] + f * kC[3])));
  return same_bits<float>(same_bits<uint32_t>(power) + (same_bits<uint32_t>(shifted) << 23));
}

template <bool Tanh>
QUANTC_GPU float gelu(float x) {
  constexpr float kC[] = {Tanh ? kTanhGeluTerms[0] : kGeluTerms[0],
                          Tanh ? kTanhGeluTerms[1] : kGeluTerms[1],
                          Tanh ? kTanhGeluTerms[2] : kGeluTerms[2]};
  const float near = clamped(x, -kGeluLimit, kGeluLimit);
  const float square = near * near;
  return x / (1.0F + exponential(-(near * (kC[0] + square * (kC[1] + square * kC[2])))));
}

template <Activation Function>
QUANTC_GPU float activate(float x, float alpha, float beta) {
  if constexpr (Function == Activation::kLeakyRelu) return x < 0 ? x * alpha : x;
  if constexpr (Function == Activation::kHardSigmoid) return clamped(x * alpha + beta, 0, 1);
  if constexpr (Function == Activation::kHardSwish) return x * clamped(x * alpha + beta, 0, 1);
  if constexpr (Function == Activation::kSigmoid) return 1.0F / (1.0F + exponential(-x));
  if constexpr (Function == Activation::kSwish) return x / (1.0F + exponential(-(x * alpha)));
  if constexpr (Function == Activation::kGelu) return gelu<false>(x);
  if constexpr (Function == Activation::kTanhGelu) return gelu<true>(x);
  return x;
}

}  // namespace QUANTC_KERNELS::cuda
