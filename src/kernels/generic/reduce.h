#pragma once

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

template <class Function, class T>
QUANTC_PORTABLE void reduce(const ReduceParams& p, const Task& task) {
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;
  const int stride = p.reduced.row_stride();
  const Range range = task.share(p.kept.count());
  for (int i = range.begin; i < range.end; ++i) {
    const T* origin = task.input<T>(0) + p.kept.offset(i);
    auto total = Total{neutral_element<Function, T>()};
    for_each_run(p.reduced, {0, p.reduced.count()}, [&](int index, int length) {
      const T* run = origin + p.reduced.offset(index);
      for (int j = 0; j < length; ++j) total = Function::apply(total, Total{run[j * stride]});
    });
    task.output<T>()[i] = static_cast<T>(Div::apply(total, static_cast<Total>(p.divisor)));
  }
}

}  // namespace QUANTC_KERNELS
