#pragma once

#include <cmath>

#include "kernels/common/task.h"
#include "kernels/generic/exponential.h"

namespace QUANTC_KERNELS {

struct UnaryParams {
  int count;
  float alpha;  ///< The operator's own constants, if it has any.
  float beta;
};

template <class Function>
QUANTC_PORTABLE void unary(const UnaryParams& params, const Task& task) {
  const auto* input = task.input<float>(0);
  auto* output = task.output<float>();
  const UnaryParams p = params;
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i)
    output[i] = Function::apply(input[i], p.alpha, p.beta);
}

/// A function of the C library.
template <float (*Function)(float)>
struct Libm {
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return Function(x);
  }
};

struct Exp {
  static constexpr const char* kName = "Exp";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return exp_of(x);
  }
};

struct Tanh {
  static constexpr const char* kName = "Tanh";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return tanh_of(x);
  }
};

struct Erf {
  static constexpr const char* kName = "Erf";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return erf_of(x);
  }
};

/// Keeps NaN. Relu is the case [0, infinity].
struct Clamp {
  static constexpr const char* kName = "Clamp";
  static QUANTC_PORTABLE float apply(float x, float low, float high) {
    const float raised = x < low ? low : x;
    return raised > high ? high : raised;
  }
};

struct LeakyRelu {
  static constexpr const char* kName = "LeakyRelu";
  static QUANTC_PORTABLE float apply(float x, float slope, float /*unused*/) {
    return x < 0 ? x * slope : x;
  }
};

struct Sigmoid {
  static constexpr const char* kName = "Sigmoid";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return 1 / (1 + exp_of(-x));
  }
};

struct Swish {
  static constexpr const char* kName = "Swish";
  static QUANTC_PORTABLE float apply(float x, float alpha, float /*unused*/) {
    return x / (1 + exp_of(-alpha * x));
  }
};

struct HardSigmoid {
  static constexpr const char* kName = "HardSigmoid";
  static QUANTC_PORTABLE float apply(float x, float slope, float offset) {
    return Clamp::apply(x * slope + offset, 0, 1);
  }
};

struct HardSwish {
  static constexpr const char* kName = "HardSwish";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return x * HardSigmoid::apply(x, 1.0F / 6, 0.5F);
  }
};

inline constexpr float kSqrtOfHalf = 0.70710678F;
inline constexpr float kSqrtOfTwoOverPi = 0.79788456F;
inline constexpr float kGeluCubicTerm = 0.044715F;

struct Gelu {
  static constexpr const char* kName = "Gelu";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return x * 0.5F * (1 + erf_of(x * kSqrtOfHalf));
  }
};

struct TanhGelu {
  static constexpr const char* kName = "TanhGelu";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return x * 0.5F * (1 + tanh_of(kSqrtOfTwoOverPi * (x + kGeluCubicTerm * x * x * x)));
  }
};

/// Beyond it, e^x is lost beside 1, or 1 beside e^x.
inline constexpr float kFarFromZero = 20;

/// Elu is the case gamma = 1.
struct Selu {
  static constexpr const char* kName = "Selu";
  static QUANTC_PORTABLE float apply(float x, float alpha, float gamma) {
    return gamma * (x > 0 ? x : alpha * expm1_of(x < -kFarFromZero ? -kFarFromZero : x));
  }
};

struct Celu {
  static constexpr const char* kName = "Celu";
  static QUANTC_PORTABLE float apply(float x, float alpha, float /*unused*/) {
    return x > 0 ? x : alpha * std::expm1(x / alpha);
  }
};

struct Softplus {
  static constexpr const char* kName = "Softplus";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x)));
  }
};

struct Softsign {
  static constexpr const char* kName = "Softsign";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return x / (1 + std::abs(x));
  }
};

struct Mish {
  static constexpr const char* kName = "Mish";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    // tanh(log(1 + e)) is a quotient of polynomials in e.
    const float power = exp_of(x > kFarFromZero ? kFarFromZero : x);
    const float rise = power * (power + 2);
    return x * (rise / (rise + 2));
  }
};

struct ThresholdedRelu {
  static constexpr const char* kName = "ThresholdedRelu";
  static QUANTC_PORTABLE float apply(float x, float threshold, float /*unused*/) {
    return x > threshold ? x : 0;
  }
};

struct Shrink {
  static constexpr const char* kName = "Shrink";
  static QUANTC_PORTABLE float apply(float x, float threshold, float bias) {
    if (x < -threshold) return x + bias;
    return x > threshold ? x - bias : 0;
  }
};

struct Abs {
  static constexpr const char* kName = "Abs";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return std::abs(x);
  }
};

struct Neg {
  static constexpr const char* kName = "Neg";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) { return -x; }
};

struct Sign {
  static constexpr const char* kName = "Sign";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return x == 0 || std::isnan(x) ? x : std::copysign(1.0F, x);
  }
};

struct Round {
  static constexpr const char* kName = "Round";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) {
    return std::nearbyint(x);
  }
};

struct Reciprocal {
  static constexpr const char* kName = "Reciprocal";
  static QUANTC_PORTABLE float apply(float x, float /*unused*/, float /*unused*/) { return 1 / x; }
};

}  // namespace QUANTC_KERNELS
