#pragma once

#include <cmath>

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct ReduceParams {
  Strides kept;
  Strides reduced;
  int divisor;  ///< 1 for a sum.
};

inline void reduce(const ReduceParams& p, const Task& task) {
  const int step = p.reduced.row_step();
  const Range range = task.share(p.kept.count());
  for (int i = range.begin; i < range.end; ++i) {
    const float* origin = task.input<float>(0) + p.kept.offset(i);
    double sum = 0;
    for_each_run(p.reduced, {0, p.reduced.count()}, [&](int index, int length) {
      const float* run = origin + p.reduced.offset(index);
      for (int j = 0; j < length; ++j) sum += run[j * step];
    });
    task.output<float>()[i] = static_cast<float>(sum / p.divisor);
  }
}

/// The input is seen as [outer, extent, inner].
struct SoftmaxParams {
  int outer;
  int extent;
  int inner;
};

inline void softmax(const SoftmaxParams& p, const Task& task) {
  const Range lines = task.share(p.outer * p.inner);
  const int end = p.extent * p.inner;
  for (int line = lines.begin; line < lines.end; ++line) {
    const int origin = line / p.inner * end + line % p.inner;
    const float* input = task.input<float>(0) + origin;
    float* output = task.output<float>() + origin;
    float largest = -INFINITY;
    for (int i = 0; i < end; i += p.inner) largest = input[i] > largest ? input[i] : largest;
    double sum = 0;
    for (int i = 0; i < end; i += p.inner) {
      output[i] = std::exp(input[i] - largest);
      sum += output[i];
    }
    for (int i = 0; i < end; i += p.inner) output[i] /= static_cast<float>(sum);
  }
}

}  // namespace QUANTC_KERNELS
