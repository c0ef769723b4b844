#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct UnaryParams {
  int count;
  float alpha;  ///< The operator's own constants, if it has any.
  float beta;
};

/// Keeps NaN. Relu is the case [0, infinity].
struct Clamp {
  static constexpr const char* kName = "Clamp";
  static float apply(float x, float low, float high) {
    const float raised = x < low ? low : x;
    return raised > high ? high : raised;
  }
};

struct LeakyRelu {
  static constexpr const char* kName = "LeakyRelu";
  static float apply(float x, float slope, float /*unused*/) { return x < 0 ? x * slope : x; }
};

struct Sigmoid {
  static constexpr const char* kName = "Sigmoid";
  static float apply(float x, float /*unused*/, float /*unused*/) { return 1 / (1 + std::exp(-x)); }
};

struct Sqrt {
  static constexpr const char* kName = "Sqrt";
  static float apply(float x, float /*unused*/, float /*unused*/) { return std::sqrt(x); }
};

template <class Function>
void unary(const UnaryParams& params, const Task& task) {
  const auto* input = task.input<float>(0);
  auto* output = task.output<float>();
  const UnaryParams p = params;
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i)
    output[i] = Function::apply(input[i], p.alpha, p.beta);
}

/// Integers are computed unsigned, so that overflow wraps as it does in other runtimes.
template <class T>
auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(value);
  } else {
    return value;
  }
}

struct Add {
  static constexpr const char* kName = "Add";
  template <class T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
};

struct Sub {
  static constexpr const char* kName = "Sub";
  template <class T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
};

struct Mul {
  static constexpr const char* kName = "Mul";
  template <class T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
};

struct Div {
  static constexpr const char* kName = "Div";
  template <class T>
  static T apply(T a, T b) {
    if constexpr (std::is_integral_v<T>) {  // the two divisions that would trap
      if (b == 0) return 0;
      if (b == -1) return Sub::apply(T{0}, a);
    }
    return a / b;
  }
};

struct BinaryParams {
  Strides a;  ///< Both have the output's extents.
  Strides b;
};

template <class Function, class T>
void binary(const BinaryParams& p, const Task& task) {
  const int a_step = p.a.row_step();
  const int b_step = p.b.row_step();
  for_each_run(p.a, task.share(p.a.count()), [&](int index, int length) {
    const T* a = task.input<T>(0) + p.a.offset(index);
    const T* b = task.input<T>(1) + p.b.offset(index);
    T* output = task.output<T>() + index;
    // The common cases are spelled out so that they vectorize.
    if (a_step == 1 && b_step == 1) {
      for (int i = 0; i < length; ++i) output[i] = Function::apply(a[i], b[i]);
    } else if (a_step == 1 && b_step == 0) {
      for (int i = 0; i < length; ++i) output[i] = Function::apply(a[i], *b);
    } else {
      for (int i = 0; i < length; ++i) output[i] = Function::apply(a[i * a_step], b[i * b_step]);
    }
  });
}

struct CastParams {
  int count;
};

/// A float that no integer of type To can hold saturates, and NaN becomes 0.
template <class From, class To>
void cast(const CastParams& p, const Task& task) {
  using Limits = std::numeric_limits<To>;
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i) {
    const From value = task.input<From>(0)[i];
    To& result = task.output<To>()[i];
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
      if (!(value > static_cast<From>(Limits::min()) && value < static_cast<From>(Limits::max()))) {
        result = value > 0 ? Limits::max() : value < 0 ? Limits::min() : To{0};
        continue;
      }
    }
    result = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8_t is a number
  }
}

}  // namespace QUANTC_KERNELS
