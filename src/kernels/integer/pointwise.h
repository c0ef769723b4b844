#pragma once

#include "kernels/generic/elementwise.h"
#include "kernels/generic/unary.h"
#include "kernels/integer/output.h"
#include "kernels/integer/walk.h"

// A chain of pointwise float operators in one pass, with the functions of their portable kernels.
// It takes a chunk at a time, for which each operand is first made a plain array of floats.

namespace QUANTC_KERNELS {

inline constexpr int kMostOperands = 8;
inline constexpr int kMostOperations = 16;
using PointwiseWalk = WalkOf<1 + kMostOperands>;

struct PointwiseParams {
  struct Source {
    int element_bytes;  ///< 1 and 2 are quantized values.
    int zero_point;
    float scale;
  };
  struct Constants {
    float alpha;
    float beta;
  };

  PointwiseWalk walk;  ///< The output's columns adjoin, and each operand's do or are all one.
  Source sources[kMostOperands];
  Constants constants[kMostOperations];
  OutputParams output;
};

// The operands are the first values, and each operation adds one.

template <class Function, int A, int B = -1>
struct Apply {
  static QUANTC_PORTABLE QUANTC_INLINE float to(const float* values,
                                                PointwiseParams::Constants constants) {
    if constexpr (B < 0) {
      return Function::apply(values[A], constants.alpha, constants.beta);
    } else {
      return Function::apply(values[A], values[B]);
    }
  }
};

/// Fills in the values after the operands, and returns the last.
template <int Operands, class... Operations>
QUANTC_PORTABLE QUANTC_INLINE float apply_all(
    float* values, [[maybe_unused]] const PointwiseParams::Constants* constants) {
  int done = 0;
  ((values[Operands + done] = Operations::to(values, constants[done]), ++done), ...);
  return values[Operands + done - 1];
}

inline constexpr int kChunk = 512;

template <class Isa>
struct Chunk {
  /// Rows are staged in rising order, and each may write a vector past its end.
  alignas(kCacheLine) float values[kChunk + 4 * Isa::kLanes];
};

template <class Isa, class T>
__attribute__((noinline)) void stage_chunk(const T* from, PointwiseParams::Source source,
                                           ptrdiff_t row_stride, bool repeats, int rows,
                                           int columns, float* to) {
  using Float = typename Isa::Float;
  const auto read = [&](const T* at) {
    if constexpr (std::is_same_v<T, float>) {
      return load<Float>(at);
    } else {
      return Isa::to_float(load_quantized<Isa>(at) - source.zero_point) * source.scale;
    }
  };
  for (; rows > 0; --rows, from += row_stride, to += columns) {
    const auto first = splat<Float>(read(from)[0]);
    for (int i = 0; i < columns; i += Isa::kLanes) store(to + i, repeats ? first : read(from + i));
  }
}

/// Gives the operand's part of a chunk. `staged_at` says what `chunk` holds.
template <class Isa>
QUANTC_INLINE const float* operand_chunk(const PointwiseParams& p, const Task& task, int operand,
                                         int at, int rows, int columns, int& staged_at,
                                         float* chunk) {
  const PointwiseParams::Source source = p.sources[operand];
  const int row_stride = p.walk.row_strides[1 + operand];
  const bool repeats = p.walk.column_strides[1 + operand] == 0;
  if (source.element_bytes == 4 && !repeats && (rows == 1 || row_stride == columns))
    return task.input<float>(operand) + at;
  const auto stage = [&](auto* from) {
    stage_chunk<Isa>(from + at, source, row_stride, repeats, rows, columns, chunk);
  };
  if (std::exchange(staged_at, at) == at && (repeats || row_stride == 0)) return chunk;
  if (source.element_bytes == 4) stage(task.input<float>(operand));
  if (source.element_bytes == 2) stage(task.input<uint16_t>(operand));
  if (source.element_bytes == 1) stage(task.input<uint8_t>(operand));
  return chunk;
}

template <int Operands, class... Operations>
__attribute__((noinline, flatten)) void evaluate_chunk(const PointwiseParams& p,
                                                       const float* const (&given)[Operands],
                                                       int count, float* __restrict results) {
  constexpr int kValues = Operands + sizeof...(Operations);
  const float* operands[Operands];
  std::copy_n(given, Operands, operands);
  PointwiseParams::Constants constants[kMostOperations];
  std::copy_n(p.constants, sizeof...(Operations), constants);
  for (int i = 0; i < count; ++i) {
    float values[kValues];
    QUANTC_UNROLL for (int j = 0; j < Operands; ++j) values[j] = operands[j][i];
    results[i] = apply_all<Operands, Operations...>(values, constants);
  }
}

template <class Isa, class Stored>
__attribute__((noinline)) void store_chunk(const OutputParams& params, const float* results,
                                           int rows, int columns, Stored* to, ptrdiff_t stride) {
  const OutputParams format = params;
  if (stride == columns) columns *= std::exchange(rows, 1);
  Output<Isa, Stored, Activation::kNone>::write_runs(
      format, to, stride, rows, columns, [=](ptrdiff_t row, int i) {
        const auto value = load<typename Isa::Float>(results + row * columns + i);
        return std::is_same_v<Stored, float> ? value : or_zero(value);
      });
}

/// A quantized result's last operation is the division by its scale.
template <class Isa, class Stored, int Operands, class... Operations>
void pointwise(const PointwiseParams& p, const Task& task) {
  const PointwiseWalk& walk = p.walk;
  Chunk<Isa> chunks[Operands];
  Chunk<Isa> results{};
  walk.for_each_stack(task, [&](const PointwiseWalk::Offsets& origin, int rows, int columns) {
    int staged_at[Operands];
    std::fill_n(staged_at, Operands, INT32_MIN);
    const int most_rows = std::max(1, kChunk / columns);
    for (int row = 0; row < rows; row += most_rows) {
      for (int column = 0; column < columns; column += kChunk) {
        const int height = std::min(most_rows, rows - row);
        const int width = std::min(kChunk, columns - column);
        const auto at = [&](int tensor) {
          return origin[tensor] + row * walk.row_strides[tensor] +
                 column * walk.column_strides[tensor];
        };
        const float* operands[Operands];
        for (int i = 0; i < Operands; ++i)
          operands[i] = operand_chunk<Isa>(p, task, i, at(1 + i), height, width, staged_at[i],
                                           chunks[i].values);
        evaluate_chunk<Operands, Operations...>(p, operands, height * width, results.values);
        store_chunk<Isa>(p.output, results.values, height, width, task.output<Stored>() + at(0),
                         walk.row_strides[0]);
      }
    }
  });
}

}  // namespace QUANTC_KERNELS
