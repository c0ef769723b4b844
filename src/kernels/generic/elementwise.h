#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/common/task.h"
#include "kernels/generic/half.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

/// Integers are computed unsigned, so that overflow wraps as it does in other runtimes.
template <class T>
QUANTC_PORTABLE auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(value);
  } else {
    return value;
  }
}

template <class T>
QUANTC_PORTABLE bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

struct Add {
  static constexpr const char* kName = "Add";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
};

struct Sub {
  static constexpr const char* kName = "Sub";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
};

struct Mul {
  static constexpr const char* kName = "Mul";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
};

struct Div {
  static constexpr const char* kName = "Div";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    if constexpr (std::is_integral_v<T>) {  // the two divisions that would trap
      if (b == 0) return 0;
      if (std::is_signed_v<T> && b == static_cast<T>(-1)) return Sub::apply(T{0}, a);
    }
    return a / b;
  }
};

/// Max and Min keep NaN.
struct Max {
  static constexpr const char* kName = "Max";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    return a >= b || is_nan(a) ? a : b;
  }
};

struct Min {
  static constexpr const char* kName = "Min";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    return a <= b || is_nan(a) ? a : b;
  }
};

/// With the sign of the dividend, as in C.
struct Remainder {
  static constexpr const char* kName = "Remainder";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return b == 0 ? T{0} : Sub::apply(a, Mul::apply(Div::apply(a, b), b));
    } else {
      return std::fmod(a, b);
    }
  }
};

/// With the sign of the divisor, as in Python.
struct Modulo {
  static constexpr const char* kName = "Modulo";
  template <class T>
  static QUANTC_PORTABLE T apply(T a, T b) {
    const T rest = Remainder::apply(a, b);
    return rest != 0 && (rest > 0) != (b > 0) ? Add::apply(rest, b) : rest;
  }
};

struct Pow {
  static constexpr const char* kName = "Pow";
  static QUANTC_PORTABLE float apply(float base, float exponent) {
    return exponent == 2 ? base * base : std::pow(base, exponent);
  }
  template <class T>
  static QUANTC_PORTABLE T apply(T base, T exponent) {
    T result = 1;
    for (T rest = exponent, square = base; rest != 0; rest /= 2) {
      if (rest % 2 != 0) result = Mul::apply(result, square);
      square = Mul::apply(square, square);
    }
    if (static_cast<int64_t>(exponent) >= 0) return result;
    return base == 1 || base == static_cast<T>(-1) ? result : T{0};
  }
};

struct PRelu {
  static constexpr const char* kName = "PRelu";
  template <class T>
  static QUANTC_PORTABLE T apply(T x, T slope) {
    return x > 0 ? x : Mul::apply(x, slope);
  }
};

struct BinaryParams {
  Strides a;  ///< Both have the output's extents.
  Strides b;
};

template <class Function, class T>
QUANTC_PORTABLE void binary(const BinaryParams& p, const Task& task) {
  const int a_stride = p.a.row_stride();
  const int b_stride = p.b.row_stride();
  for_each_run(p.a, task.share(p.a.count()), [&](int index, int length) {
    const T* a = task.input<T>(0) + p.a.offset(index);
    const T* b = task.input<T>(1) + p.b.offset(index);
    auto* output = task.output<decltype(Function::apply(*a, *b))>() + index;
    // The common cases are spelled out so that they vectorize; integers are mostly shapes.
    constexpr bool kIsFloat = std::is_floating_point_v<T>;
    if (kIsFloat && a_stride == 1 && b_stride == 1) {
      for (int i = 0; i < length; ++i) output[i] = Function::apply(a[i], b[i]);
    } else if (kIsFloat && a_stride == 1 && b_stride == 0) {
      for (int i = 0; i < length; ++i) output[i] = Function::apply(a[i], *b);
    } else {
      for (int i = 0; i < length; ++i)
        output[i] = Function::apply(a[i * a_stride], b[i * b_stride]);
    }
  });
}

struct MapParams {
  int count;
};

/// For bounds that are integers or come at run time; either may be absent.
template <class T>
QUANTC_PORTABLE void clip(const MapParams& p, const Task& task) {
  const T* low = task.input<T>(1);
  const T* high = task.input<T>(2);
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i) {
    const T x = task.input<T>(0)[i];
    const T raised = low != nullptr && x < *low ? *low : x;
    task.output<T>()[i] = high != nullptr && raised > *high ? *high : raised;
  }
}

/// A float that no integer of type To can hold saturates, and NaN becomes 0.
template <class From, class To>
QUANTC_PORTABLE void cast(const MapParams& p, const Task& task) {
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i) {
    const From value = task.input<From>(0)[i];
    To& result = task.output<To>()[i];
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                  !std::is_same_v<To, bool>) {
      using Limits = std::numeric_limits<To>;
      if (!(value > static_cast<From>(Limits::min()) && value < static_cast<From>(Limits::max()))) {
        result = value > 0 ? Limits::max() : value < 0 ? Limits::min() : To{0};
        continue;
      }
    }
    result = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8_t is a number
  }
}

}  // namespace QUANTC_KERNELS
