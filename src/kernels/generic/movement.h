#pragma once

#include <cstring>

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

/// Reads the input along `source` into a dense output: a transpose, among others.
template <class T>
void strided_copy(const Strides& source, const Task& task) {
  const int step = source.row_step();
  for_each_run(source, task.share(source.count()), [&](int index, int length) {
    const T* input = task.input<T>(0) + source.offset(index);
    T* output = task.output<T>() + index;
    for (int i = 0; i < length; ++i) output[i] = input[i * step];
  });
}

/// Every tensor is seen as [outer, its own width].
struct ConcatParams {
  int outer;
  int output_width;
  int parts;
};

/// The last input holds the width of each part.
template <class T>
void concat(const ConcatParams& p, const Task& task) {
  const int* widths = task.input<int>(p.parts);
  const Range rows = task.share(p.outer);
  for (int row = rows.begin; row < rows.end; ++row) {
    T* output = task.output<T>() + row * p.output_width;
    for (int part = 0; part < p.parts; ++part) {
      std::memcpy(output, task.input<T>(part) + row * widths[part], widths[part] * sizeof(T));
      output += widths[part];
    }
  }
}

/// The data is seen as [outer, extent, inner].
struct GatherParams {
  int outer;
  int extent;
  int inner;
  int indices;
};

/// The indices are constants that the shape rule has checked.
template <class T, class Index>
void gather(const GatherParams& p, const Task& task) {
  const Range rows = task.share(p.outer * p.indices);
  for (int row = rows.begin; row < rows.end; ++row) {
    const auto index = static_cast<int>(task.input<Index>(1)[row % p.indices]);
    const int source = row / p.indices * p.extent + (index < 0 ? index + p.extent : index);
    std::memcpy(task.output<T>() + row * p.inner, task.input<T>(0) + source * p.inner,
                p.inner * sizeof(T));
  }
}

}  // namespace QUANTC_KERNELS
