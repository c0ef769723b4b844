#pragma once

#include <algorithm>
#include <cstring>
#include <functional>

#include "kernels/common/fitting.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct StridedCopyParams {
  Strides source;
  int first;
};

/// Reads the input along `source` into a dense output: a transpose, a slice or a broadcast.
template <class T>
QUANTC_PORTABLE void strided_copy(const StridedCopyParams& p, const Task& task) {
  const Strides& source = p.source;
  const int stride = source.row_stride();
  for_each_run(source, task.share(source.count()), [&](int index, int length) {
    const T* input = task.input<T>(0) + p.first + source.offset(index);
    T* output = task.output<T>() + index;
    if (stride == 1) {
      std::memcpy(output, input, length * sizeof(T));
    } else {
      for (int i = 0; i < length; ++i) output[i] = input[i * stride];
    }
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

struct RemapParams {
  Strides output;  ///< Each axis's stride says where its part of the table starts.
  int table;       ///< The input that holds, per axis and position, an offset or -1 for the filler.
  int filler;      ///< The input that holds it; 0 is used if that is absent, or -1.
  Range adjoining;  ///< Positions in a row whose sources lie side by side.

  /// Adds the table. `source(axis, position)` gives a position in `input`, or -1.
  template <class Source>
  void tabulate(const Strides& input, Fitting& fitting, Source source) {
    size_t entries = 1;
    for (int axis = 0; axis < output.rank; ++axis) entries += output.extents[axis];
    std::span<int32_t> offsets = fitting.add_table(entries).first(0);
    if (fitting.failed()) return;
    for (int axis = 0; axis < output.rank; ++axis) {
      output.strides[axis] = static_cast<int>(offsets.size());
      for (int i = 0; i < output.extents[axis]; ++i) {
        const int position = source(axis, i);
        append(offsets, position < 0 ? -1 : position * input.strides[axis]);
      }
    }
    if (output.rank == 0) append(offsets, 0);  // a scalar is a row of one
    const auto follows = [](int a, int b) { return a >= 0 && b == a + 1; };
    const auto row = offsets.begin() + output.row_stride();
    const auto first = std::adjacent_find(row, offsets.end(), follows);
    const auto last = std::adjacent_find(first, offsets.end(), std::not_fn(follows));
    adjoining = {static_cast<int>(first - row),
                 static_cast<int>(last - row) + (last != offsets.end() ? 1 : 0)};
  }
};

/// Picks a source position along each axis on its own: padding, tiling and nearest resizing.
template <class T>
QUANTC_PORTABLE void remap(const RemapParams& p, const Task& task) {
  const Strides& shape = p.output;
  const int* table = task.input<int>(p.table);
  const T filler =
      p.filler >= 0 && task.input<T>(p.filler) != nullptr ? *task.input<T>(p.filler) : T{};
  for_each_run(shape, task.share(shape.count()), [&](int index, int length) {
    int origin = 0;
    int rest = index / shape.row_length();
    for (int axis = shape.rank - 2; axis >= 0 && origin >= 0; --axis) {
      const int offset = table[shape.strides[axis] + rest % shape.extents[axis]];
      origin = offset < 0 ? -1 : origin + offset;
      rest /= shape.extents[axis];
    }
    const int first = index % shape.row_length();
    const int* columns = table + shape.row_stride() + first;
    const T* input = task.input<T>(0);
    T* output = task.output<T>() + index;
    const auto pick = [&](int from, int to) {
      for (int i = from; i < to; ++i)
        output[i] = origin < 0 || columns[i] < 0 ? filler : input[origin + columns[i]];
    };
    const int begin = std::max(p.adjoining.begin - first, 0);
    const int end = std::min(p.adjoining.end - first, length);
    if (origin < 0 || begin >= end) return pick(0, length);
    pick(0, begin);
    std::memcpy(output + begin, input + origin + columns[begin], (end - begin) * sizeof(T));
    pick(end, length);
  });
}

enum class PadMode : int { kConstant, kReflect, kEdge, kRepeat };

struct PadParams {
  RemapParams remap;
  Strides input;
  int before[kMaxRank];  ///< A negative amount crops first.
  PadMode mode;

  int source(int axis, int output_position) const {
    const int position = output_position - before[axis];
    const int low = std::max(-before[axis], 0);
    const int high = std::min(input.extents[axis], remap.output.extents[axis] - before[axis]);
    if (position >= low && position < high) return position;
    if (mode == PadMode::kConstant) return -1;
    if (mode == PadMode::kRepeat) return position % high;
    const int span = high - 1 - low;
    if (mode == PadMode::kEdge || span == 0) return position < low ? low : high - 1;
    return high - 1 - std::abs(std::abs(position - low) % (2 * span) - span);
  }
};

inline void fit(PadParams& p, Fitting& fitting) {
  p.remap.tabulate(p.input, fitting, [&](int axis, int i) { return p.source(axis, i); });
}

template <class T>
QUANTC_PORTABLE void pad(const PadParams& p, const Task& task) {
  remap<T>(p.remap, task);
}

}  // namespace QUANTC_KERNELS
