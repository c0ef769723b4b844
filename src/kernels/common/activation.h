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
};

/// exp(x) is 2^n * 2^f with |f| <= 0.5, and 2^f is 1 + f (c0 + f (c1 + f (c2 + f c3))), to 3e-6.
inline constexpr float kExp2Terms[] = {0.693124162F, 0.240240985F, 0.055906703F, 0.009582958F};
inline constexpr float kLog2E = 1.44269504F;
/// Arguments are clamped to this, which keeps every result a normal number.
inline constexpr float kExpLimit = 80;

/// GELU is x * sigmoid(x (c0 + x^2 (c1 + x^2 c2))): to 3e-5, and exactly in its tanh form.
inline constexpr float kGeluTerms[] = {1.595015735F, 7.401132052e-2F, -7.030379630e-4F};
inline constexpr float kTanhGeluTerms[] = {1.595769122F, 7.135481627e-2F, 0};
/// The polynomial turns back beyond this.
inline constexpr float kGeluLimit = 8;

/// A softmax sums its exponentials as whole multiples of 2^-30, so their order does not matter.
inline constexpr float kSoftmaxUnit = 0x1p30F;

}  // namespace QUANTC_KERNELS
