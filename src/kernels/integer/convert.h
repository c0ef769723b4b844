#pragma once

#include <algorithm>

#include "kernels/integer/epilogue.h"

// The ways in and out of the integer kernels' own layout.

namespace QUANTC_KERNELS {

/// Each of a batch of [rows, columns] matrices is written as [columns, rows].
struct Transposition {
  static constexpr int kRun = 256;

  int batch;
  int rows;
  int columns;

  constexpr int runs() const { return batch * ceil_div(columns, kRun); }

  /// Calls `body(source index, target index, length)` for short runs along the source's rows, in
  /// an order that keeps the target in cache. The target's step is `rows`.
  template <class Body>
  void for_each_run(const Task& task, Body body) const {
    const int runs_per_matrix = ceil_div(columns, kRun);
    const Range mine = task.share(runs());
    for (int run = mine.begin; run < mine.end; ++run) {
      const int origin = run / runs_per_matrix * rows * columns;
      const int first = run % runs_per_matrix * kRun;
      for (int row = 0; row < rows; ++row)
        body(origin + row * columns + first, origin + first * rows + row,
             std::min(kRun, columns - first));
    }
  }
};

struct ConvertParams {
  Transposition shape;
  int flip;  ///< XORed into each byte: 128 turns int8 codes unsigned, and back.
};

template <class T>
void convert(const ConvertParams& params, const Task& task) {
  const ConvertParams p = params;
  const T* input = task.input<T>(0);
  T* output = task.output<T>();
  p.shape.for_each_run(task, [=](int source, int target, int length) {
    for (int i = 0; i < length; ++i) {
      T value = input[source + i];
      if constexpr (sizeof(T) == 1) value ^= p.flip;
      output[target + i * p.shape.rows] = value;
    }
  });
}

struct QuantizeFloatsParams {
  Transposition shape;
  float scale;
  OutputParams output;
};

/// Quantizes and transposes in one pass.
template <class Isa>
void quantize_floats(const QuantizeFloatsParams& params, const Task& task) {
  using Float = typename Isa::Float;
  constexpr int kVectors = 2;
  constexpr int kWidth = kVectors * Isa::kLanes;
  const QuantizeFloatsParams p = params;
  const auto* input = task.input<float>(0);
  auto* output = task.output<uint8_t>();
  p.shape.for_each_run(task, [=](int source, int target, int length) {
    uint8_t codes[Transposition::kRun];
    for (int i = 0; i < length; i += kWidth) {
      Float steps[kVectors];
      QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Float quotient = load<Float>(input + source + i + v * Isa::kLanes) / p.scale;
        steps[v] =
            quotient == quotient ? quotient : Float{};  // NOLINT(misc-redundant-expression): NaN
      }
      store_output<Isa>(p.output, steps, codes + i, kWidth);
    }
    if (p.shape.rows == 1) {
      std::memcpy(output + target, codes, length);
      return;
    }
    for (int i = 0; i < length; ++i) output[target + i * p.shape.rows] = codes[i];
  });
}

}  // namespace QUANTC_KERNELS
