#pragma once

#include <cstring>

#include "kernels/common/task.h"
#include "kernels/generic/elementwise.h"
#include "kernels/generic/lines.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

/// The second input of a gather or scatter. An index counts from the end if it is negative.
struct Indices {
  int are_64bit;

  QUANTC_PORTABLE int at(const Task& task, int position, int extent) const {
    const int64_t index =
        are_64bit != 0 ? task.input<int64_t>(1)[position] : task.input<int32_t>(1)[position];
    if (index >= -extent && index < extent)
      return static_cast<int>(index < 0 ? index + extent : index);
    *task.stray_index = 1;
    return 0;
  }
};

struct GatherParams {
  Lines data;
  Indices indices;
  int index_count;

  /// The row of the data that one of the output's takes.
  QUANTC_PORTABLE int source(const Task& task, int row) const {
    return row / index_count * data.extent + indices.at(task, row % index_count, data.extent);
  }
};

template <class T>
void gather(const GatherParams& p, const Task& task) {
  const int inner = p.data.inner;
  const Range rows = task.share(p.data.outer * p.index_count);
  for (int row = rows.begin; row < rows.end; ++row) {
    std::memcpy(task.output<T>() + row * inner, task.input<T>(0) + p.source(task, row) * inner,
                inner * sizeof(T));
  }
}

/// Where each entry of the indices points in the data, for the ...Elements and ...ND operators.
struct IndexedSlices {
  Strides entries;  ///< Their shape, and what an entry's own position adds to the offset.
  Strides indexed;  ///< The data's axes that one entry has an index for.
  Indices indices;
  int length;  ///< Of a slice.

  QUANTC_PORTABLE int offset(const Task& task, int entry) const {
    int result = entries.offset(entry);
    for (int i = 0; i < indexed.rank; ++i)
      result += indices.at(task, entry * indexed.rank + i, indexed.extents[i]) * indexed.strides[i];
    return result;
  }
};

template <class T>
void gather_slices(const IndexedSlices& p, const Task& task) {
  const Range entries = task.share(p.entries.count());
  for (int entry = entries.begin; entry < entries.end; ++entry) {
    std::memcpy(task.output<T>() + entry * p.length, task.input<T>(0) + p.offset(task, entry),
                p.length * sizeof(T));
  }
}

enum class ScatterReduction : int { kNone, kAdd, kMul };

struct ScatterParams {
  IndexedSlices slices;
  int data_count;
  ScatterReduction reduction;

  template <class T>
  QUANTC_PORTABLE T updated(T held, T update) const {
    if (reduction == ScatterReduction::kNone) return update;
    return reduction == ScatterReduction::kAdd ? Add::apply(held, update)
                                               : Mul::apply(held, update);
  }
};

/// One task, since updates may meet.
template <class T>
void scatter_slices(const ScatterParams& p, const Task& task) {
  if (task.index > 0) return;
  std::memcpy(task.output<T>(), task.input<T>(0), p.data_count * sizeof(T));
  const T* update = task.input<T>(2);
  for (int entry = 0; entry < p.slices.entries.count(); ++entry) {
    T* target = task.output<T>() + p.slices.offset(task, entry);
    for (int i = 0; i < p.slices.length; ++i) target[i] = p.updated(target[i], *update++);
  }
}

}  // namespace QUANTC_KERNELS
