#pragma once

#include "kernels/common/base.h"

// The nonlinear functions that integer operators apply ahead of their rounding. They are written
// out, as docs/arithmetic.md gives them, since a library call would differ between systems.

namespace QUANTC_KERNELS {

enum class Activation : int {
  kNone,
  kLeakyRelu,
  kHardSigmoid,
  kHardSwish,
  kSigmoid,
  kSwish,
  kGelu,
  kTanhGelu,
  kPRelu,  ///< Only of a layer, whose output terms are the slopes.
};

/// 2^t is 2^n * 2^f with |f| <= 0.5, and 2^f is 1 + f (c0 + f (c1 + f (c2 + f c3))), to 3e-6.
inline constexpr float kExp2Terms[] = {0.693124162F, 0.240240985F, 0.055906703F, 0.009582958F};
inline constexpr float kLog2E = 1.44269504F;
/// Exponents are clamped to these. The least power is lost beside 1, and the greatest is infinite.
inline constexpr float kLeastExponent = -115;
inline constexpr float kGreatestExponent = 128;
/// A softmax takes e^x to be 0 from minus this down.
inline constexpr float kExpLimit = 79;

/// GELU is x / (1 + 2^(x (c0 + x^2 (c1 + x^2 c2)))): to 3e-5, and exactly in its tanh form.
inline constexpr float kGeluTerms[] = {-kLog2E * 1.595015735F, -kLog2E * 7.401132052e-2F,
                                       kLog2E * 7.030379630e-4F};
inline constexpr float kTanhGeluTerms[] = {-kLog2E * 1.595769122F, -kLog2E * 7.135481627e-2F, 0};
/// The polynomial turns back where x^2 passes this.
inline constexpr float kGeluLimit = 64;

/// A softmax sums its exponentials as whole multiples of 2^-30, so their order does not matter.
inline constexpr float kSoftmaxUnit = 0x1p30F;

}  // namespace QUANTC_KERNELS
