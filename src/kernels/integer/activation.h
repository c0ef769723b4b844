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

// These take several vectors through each stage in turn. One alone would keep the processor waiting
// for its long chain of dependent steps.

/// Each t becomes `unit` * 2^t, where `unit` is a power of two.
template <class Isa, int Count, class Float>
QUANTC_INLINE void raise_two(Float (&t)[Count], float unit = 1) {
  Float fractions[Count];
  Float powers[Count];
  QUANTC_UNROLL for (int i = 0; i < Count; ++i) {
    fractions[i] = Isa::fraction_of(t[i]);
    powers[i] = splat<Float>(unit * kExp2Terms[3]);
  }
  QUANTC_UNROLL for (int degree = 3; degree >= 0; --degree) {
    const auto term = splat<Float>(degree > 0 ? unit * kExp2Terms[degree - 1] : unit);
    QUANTC_UNROLL for (int i = 0; i < Count; ++i) powers[i] =
        Isa::fused(fractions[i], powers[i], term);
  }
  QUANTC_UNROLL for (int i = 0; i < Count; ++i) t[i] = Isa::scaled(powers[i], Isa::whole_of(t[i]));
}

constexpr bool is_logistic(Activation function) {
  using enum Activation;
  return function == kSigmoid || function == kSwish || function == kGelu || function == kTanhGelu;
}

/// A logistic activation divides by 1 plus two to the power of this.
template <class Isa, Activation Function, class Float = typename Isa::Float>
QUANTC_INLINE Float logistic_exponent(Float x, float alpha) {
  using enum Activation;
  if constexpr (Function == kSigmoid || Function == kSwish) {
    return x * ((Function == kSwish ? alpha : 1) * -kLog2E);
  } else {
    const auto& c = Function == kGelu ? kGeluTerms : kTanhGeluTerms;
    const Float square = Isa::at_most(x * x, splat<Float>(kGeluLimit));
    return x * Isa::fused(square, Isa::fused(square, splat<Float>(c[2]), splat<Float>(c[1])),
                          splat<Float>(c[0]));
  }
}

/// PRelu is left to the caller, which has the slopes.
template <class Isa, Activation Function, bool AreFinite, int Count, class Float>
QUANTC_INLINE void activate(Float (&x)[Count], float alpha, float beta) {
  using enum Activation;
  if constexpr (is_logistic(Function)) {
    Float powers[Count];
    QUANTC_UNROLL for (int i = 0; i < Count; ++i) {
      powers[i] = logistic_exponent<Isa, Function>(x[i], alpha);
      if constexpr (!Isa::kScalesByAnyPower || !AreFinite)
        powers[i] = clamp_between<Isa>(powers[i], kLeastExponent, kGreatestExponent);
    }
    raise_two<Isa>(powers);
    QUANTC_UNROLL for (int i = 0; i < Count; ++i) x[i] =
        (Function == kSigmoid ? splat<Float>(1.0F) : x[i]) / (1.0F + powers[i]);
  } else {
    QUANTC_UNROLL for (Float& one : x) {
      if constexpr (Function == kLeakyRelu) one = one < 0 ? one * alpha : one;
      if constexpr (Function == kHardSigmoid) one = clamp_between<Isa>(one * alpha + beta, 0, 1);
      if constexpr (Function == kHardSwish) one *= clamp_between<Isa>(one * alpha + beta, 0, 1);
    }
  }
}

}  // namespace QUANTC_KERNELS
