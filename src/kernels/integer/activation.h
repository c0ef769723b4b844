#pragma once

#include "kernels/common/activation.h"
#include "kernels/common/vector.h"

namespace QUANTC_KERNELS {

template <class Isa, class Float = typename Isa::Float>
QUANTC_INLINE Float clamp_between(Float x, float low, float high) {
  return Isa::at_most(Isa::at_least(x, splat<Float>(low)), splat<Float>(high));
}

/// Turns NaN into zero.
template <class Float>
QUANTC_INLINE Float or_zero(Float x) {
  return x == x ? x : Float{};  // NOLINT(misc-redundant-expression)
}

template <class Isa, class Float = typename Isa::Float>
QUANTC_INLINE Float exponential(Float x) {
  using Bits = typename Isa::Wrapping;
  constexpr float kNoFraction = 0x1.8p23F;  // adding it rounds, and leaves n in the low bits
  const Float t = clamp_between<Isa>(x, -kExpLimit, kExpLimit) * kLog2E;
  const Float shifted = t + kNoFraction;
  const Float f = t - (shifted - kNoFraction);
  const auto& c = kExp2Terms;
  const Float power = 1.0F + f * (c[0] + f * (c[1] + f * (c[2] + f * c[3])));
  return reinterpret_cast<Float>(reinterpret_cast<Bits>(power) +
                                 (reinterpret_cast<Bits>(shifted) << 23));
}

/// Out of line, so that its long chains of dependent steps overlap with each other.
template <class Isa>
__attribute__((noinline)) void exponentiate(typename Isa::Float* values, int count) {
  for (int i = 0; i < count; ++i) values[i] = exponential<Isa>(values[i]);
}

constexpr bool is_logistic(Activation function) {
  using enum Activation;
  return function == kSigmoid || function == kSwish || function == kGelu || function == kTanhGelu;
}

/// A logistic activation is logistic(x, exponential(logistic_exponent(x))).
template <class Isa, Activation Function, class Float = typename Isa::Float>
QUANTC_INLINE Float logistic_exponent(Float x, float alpha) {
  using enum Activation;
  if constexpr (Function == kSigmoid) {
    return -x;
  } else if constexpr (Function == kSwish) {
    return x * -alpha;
  } else {
    const auto& c = Function == kGelu ? kGeluTerms : kTanhGeluTerms;
    const Float near = clamp_between<Isa>(x, -kGeluLimit, kGeluLimit);
    const Float square = near * near;
    return near * (-c[0] + square * (-c[1] + square * -c[2]));
  }
}

template <Activation Function, class Float>
QUANTC_INLINE Float logistic(Float x, Float power) {
  return (Function == Activation::kSigmoid ? splat<Float>(1.0F) : x) / (1.0F + power);
}

template <class Isa, Activation Function, class Float = typename Isa::Float>
QUANTC_INLINE Float activate(Float x, float alpha, float beta) {
  using enum Activation;
  if constexpr (Function == kNone) {
    return x;
  } else if constexpr (Function == kLeakyRelu) {
    return x < 0 ? x * alpha : x;
  } else if constexpr (Function == kHardSigmoid) {
    return clamp_between<Isa>(x * alpha + beta, 0, 1);
  } else if constexpr (Function == kHardSwish) {
    return x * clamp_between<Isa>(x * alpha + beta, 0, 1);
  } else {
    return logistic<Function>(x, exponential<Isa>(logistic_exponent<Isa, Function>(x, alpha)));
  }
}

}  // namespace QUANTC_KERNELS
