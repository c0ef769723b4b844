#pragma once

#include "kernels/common/task.h"
#include "kernels/generic/elementwise.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct Equal {
  static constexpr const char* kName = "Equal";
  template <class T>
  static QUANTC_PORTABLE bool apply(T a, T b) {
    return a == b;
  }
};

struct Less {
  static constexpr const char* kName = "Less";
  template <class T>
  static QUANTC_PORTABLE bool apply(T a, T b) {
    return a < b;
  }
};

struct LessOrEqual {
  static constexpr const char* kName = "LessOrEqual";
  template <class T>
  static QUANTC_PORTABLE bool apply(T a, T b) {
    return a <= b;
  }
};

struct And {
  static constexpr const char* kName = "And";
  template <class T>
  static QUANTC_PORTABLE bool apply(T a, T b) {
    return a != 0 && b != 0;
  }
};

struct Or {
  static constexpr const char* kName = "Or";
  template <class T>
  static QUANTC_PORTABLE bool apply(T a, T b) {
    return a != 0 || b != 0;
  }
};

struct Xor {
  static constexpr const char* kName = "Xor";
  template <class T>
  static QUANTC_PORTABLE bool apply(T a, T b) {
    return a != b;
  }
};

/// All have the output's extents.
struct WhereParams {
  Strides condition;
  Strides if_true;
  Strides if_false;
};

template <class T>
QUANTC_PORTABLE void where(const WhereParams& p, const Task& task) {
  const int condition_stride = p.condition.row_stride();
  const int true_stride = p.if_true.row_stride();
  const int false_stride = p.if_false.row_stride();
  for_each_run(p.condition, task.share(p.condition.count()), [&](int index, int length) {
    const uint8_t* condition = task.input<uint8_t>(0) + p.condition.offset(index);
    const T* if_true = task.input<T>(1) + p.if_true.offset(index);
    const T* if_false = task.input<T>(2) + p.if_false.offset(index);
    T* output = task.output<T>() + index;
    for (int i = 0; i < length; ++i)
      output[i] = condition[i * condition_stride] != 0 ? if_true[i * true_stride]
                                                       : if_false[i * false_stride];
  });
}

}  // namespace QUANTC_KERNELS
