#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/common/task.h"
#include "kernels/generic/elementwise.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct ReduceParams {
  Strides kept;
  Strides reduced;
  int divisor;  ///< 1 except for a mean.
};

struct LogAddExp {
  static constexpr const char* kName = "LogAddExp";
  static QUANTC_PORTABLE double apply(double a, double b) {
    const double larger = Max::apply(a, b);
    return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
  }
};

/// What `Function` gives over no elements.
template <class Function, class T>
constexpr T neutral_element() {
  using Limits = std::numeric_limits<T>;
  if (std::is_same_v<Function, Add>) return 0;
  if (std::is_same_v<Function, Mul>) return 1;
  if (std::is_same_v<Function, Min>)
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
}

/// What a reduction holds on the way. Only sums and products gain by more bits.
template <class Function, class T>
using Total = std::conditional_t<std::is_same_v<Function, Max> || std::is_same_v<Function, Min>, T,
                                 std::conditional_t<std::is_floating_point_v<T>, double, int64_t>>;

inline constexpr int kTotalsAbreast = 32;

/// Takes in elements that adjoin. Partial totals fill vectors, and give every target the same bits.
template <class Function, class T, class Held>
Held reduce_run(Held total, const T* run, int length) {
  int first = 0;
  if (length >= 2 * kTotalsAbreast) {
    Held parts[kTotalsAbreast];
    for (int i = 0; i < kTotalsAbreast; ++i) parts[i] = Held{run[i]};
    for (first = kTotalsAbreast; first + kTotalsAbreast <= length; first += kTotalsAbreast) {
      for (int i = 0; i < kTotalsAbreast; ++i)
        parts[i] = Function::apply(parts[i], Held{run[first + i]});
    }
    for (int half = kTotalsAbreast / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) parts[i] = Function::apply(parts[i], parts[half + i]);
    }
    total = Function::apply(total, parts[0]);
  }
  for (; first < length; ++first) total = Function::apply(total, Held{run[first]});
  return total;
}

/// Results whose inputs lie side by side go together, so that it vectorizes.
template <class Function, class T>
void reduce(const ReduceParams& p, const Task& task) {
  using Held = Total<Function, T>;
  const int stride = p.reduced.row_stride();
  const Range range = task.share(p.kept.count());
  for (int i = range.begin, width = 0; i < range.end; i += width) {
    width = p.kept.row_stride() != 1 ? 1
                                     : std::min(std::min(+kTotalsAbreast, range.end - i),
                                                p.kept.row_length() - i % p.kept.row_length());
    const T* origin = task.input<T>(0) + p.kept.offset(i);
    Held totals[kTotalsAbreast];
    for (int j = 0; j < width; ++j) totals[j] = Held{neutral_element<Function, T>()};
    for_each_run(p.reduced, {0, p.reduced.count()}, [&](int index, int length) {
      const T* run = origin + p.reduced.offset(index);
      if (stride == 1 && width == 1) {
        totals[0] = reduce_run<Function>(totals[0], run, length);
        return;
      }
      for (; length > 0; --length, run += stride) {
        for (int j = 0; j < width; ++j) totals[j] = Function::apply(totals[j], Held{run[j]});
      }
    });
    for (int j = 0; j < width; ++j)
      task.output<T>()[i + j] = static_cast<T>(Div::apply(totals[j], static_cast<Held>(p.divisor)));
  }
}

}  // namespace QUANTC_KERNELS
