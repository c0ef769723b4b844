#pragma once

#include <bit>
#include <cmath>

#include "kernels/common/base.h"

// Unlike the C library's functions, these have no branch or call, so loops of them vectorize, and
// they give the same bits everywhere. They are within a few units in the last place.

namespace QUANTC_KERNELS {

/// e^x = 2^n (1 + rest), for |x| up to 104.
struct ExpParts {
  int32_t n;
  float rest;

  static QUANTC_PORTABLE QUANTC_INLINE ExpParts of(float x) {
    constexpr float kNoFraction = 0x1.8p23F;
    constexpr float kLn2Upper = 0x1.62e4p-1F;  // short, so that its multiples are exact
    constexpr float kLn2Lower = 0x1.7f7d1cp-20F;
    const float shifted = x * 1.44269504F + kNoFraction;
    const float n = shifted - kNoFraction;
    const float r = x - n * kLn2Upper - n * kLn2Lower;
    const float square = r * r;  // Taylor's series, in halves that do not wait for each other
    const float even = 1.0F / 2 + square * (1.0F / 24 + square * (1.0F / 720));
    const float odd = 1.0F / 6 + square * (1.0F / 120 + square * (1.0F / 5040));
    return {static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) -
                                 std::bit_cast<uint32_t>(kNoFraction)),
            r + square * (even + r * odd)};
  }
};

QUANTC_PORTABLE QUANTC_INLINE float power_of_two(int32_t n) {
  return std::bit_cast<float>((static_cast<uint32_t>(n) + 127) << 23);
}

QUANTC_PORTABLE QUANTC_INLINE float exp_of(float x) {
  // Results that would be subnormal are 0, since those take many processors a hundred cycles.
  constexpr float kLeast = -87.3F;
  constexpr float kMost = 89;
  const float raised = x < kLeast ? kLeast : x;
  const ExpParts parts = ExpParts::of(raised > kMost ? kMost : raised);
  const int32_t half = parts.n >> 1;
  const float result = (1 + parts.rest) * power_of_two(half) * power_of_two(parts.n - half);
  return x < kLeast ? 0.0F : result;
}

/// e^x - 1, for |x| up to 87.
QUANTC_PORTABLE QUANTC_INLINE float expm1_of(float x) {
  const ExpParts parts = ExpParts::of(x);
  const float power = power_of_two(parts.n);
  return power * parts.rest + (power - 1);
}

QUANTC_PORTABLE QUANTC_INLINE float tanh_of(float x) {
  const float size = std::abs(x);
  const float rise = expm1_of(2 * (size > 10 ? 10 : size));
  return std::copysign(rise / (rise + 2), x);
}

/// 1 - e^(-x p(x)), where p is a minimax fit.
QUANTC_PORTABLE QUANTC_INLINE float erf_of(float x) {
  constexpr float kTerms[] = {4.06426516e-05F, -0.00038057944F, 0.00125070708F, 0.000206956931F,
                              -0.0193224624F,  0.102814622F,    0.636616468F,   1.12837923F};
  const float size = std::abs(x) > 4 ? 4 : std::abs(x);
  float p = kTerms[0];
  QUANTC_UNROLL for (int i = 1; i < 8; ++i) p = p * size + kTerms[i];
  return std::copysign(expm1_of(-size * p), x);
}

}  // namespace QUANTC_KERNELS
