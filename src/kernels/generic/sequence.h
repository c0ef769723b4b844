#pragma once

#include "kernels/common/task.h"
#include "kernels/generic/elementwise.h"

namespace QUANTC_KERNELS {

/// ONNX's Range: the first input is the start and the third the step.
template <class T>
QUANTC_PORTABLE void arithmetic_sequence(const MapParams& p, const Task& task) {
  const T start = *task.input<T>(0);
  const T step = *task.input<T>(2);
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i)
    task.output<T>()[i] = Add::apply(start, Mul::apply(static_cast<T>(i), step));
}

struct NumbersParams {
  static constexpr int kMost = 64;

  int count;
  int low_words[kMost];
  int high_words[kMost];
};

template <class T>
QUANTC_PORTABLE void write_numbers(const NumbersParams& p, const Task& task) {
  const Range range = task.share(p.count);
  for (int i = range.begin; i < range.end; ++i)
    task.output<T>()[i] =
        static_cast<T>(int64_t{p.high_words[i]} << 32 | static_cast<uint32_t>(p.low_words[i]));
}

}  // namespace QUANTC_KERNELS
