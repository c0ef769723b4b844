#pragma once

#include "kernels/common/transpose.h"
#include "kernels/integer/output.h"
#include "kernels/integer/walk.h"

// The ways from one layout to another, and from floats to quantized values.

namespace QUANTC_KERNELS {

struct ConvertParams {
  Walk walk;
  int flip;  ///< XORed into each element: 128 turns int8 values unsigned, and back.
};

/// A call of memcpy() would take longer than a short row does.
template <class T>
QUANTC_INLINE void copy_row(const T* from, T* to, int length, T flip) {
  constexpr int kSize = sizeof(T);
  constexpr int kWidth = 4 * QUANTC_FLOAT_LANES / kSize;
  using Row = Vector<T, kWidth>;
  int i = 0;
  for (; i + kWidth <= length; i += kWidth) store(to + i, load<Row>(from + i) ^ flip);
  if (i < length) store_first(to + i, load<Row>(from + i) ^ flip, (length - i) * kSize);
}

/// T is an unsigned integer of the elements' size.
template <class T>
void convert(const ConvertParams& params, const Task& task) {
  const auto flip = static_cast<T>(params.flip);
  const ptrdiff_t to_row = params.walk.row_strides[0];
  const ptrdiff_t from_row = params.walk.row_strides[1];
  const ptrdiff_t to_column = params.walk.column_strides[0];
  const ptrdiff_t from_column = params.walk.column_strides[1];
  params.walk.for_each_stack(task, [&](const Walk::Offsets& at, int rows, int columns) {
    T* to = task.output<T>() + at[0];
    const T* from = task.input<T>(0) + at[1];
    if (to_column == 1 && from_column == 1) {
      for (int r = 0; r < rows; ++r) copy_row(from + r * from_row, to + r * to_row, columns, flip);
    } else if (to_column == 1 && from_row == 1) {
      Transposition<T>{from, from_column, to, to_row, flip}.run(columns, rows);
    } else if (from_column == 1 && to_row == 1) {
      Transposition<T>{from, from_row, to, to_column, flip}.run(rows, columns);
    } else {
      for (int r = 0; r < rows; ++r, to += to_row, from += from_row) {
        for (int i = 0; i < columns; ++i) to[i * to_column] = from[i * from_column] ^ flip;
      }
    }
  });
}

/// From 16-bit values to their lower bytes, and their upper ones as a second output.
inline void split_bytes(const Walk& walk, const Task& task) {
  walk.for_each_run(task,
                    [&, stride = walk.column_strides[1]](const Walk::Offsets& at, int length) {
                      const uint16_t* __restrict from = task.input<uint16_t>(0) + at[1];
                      uint8_t* __restrict lower = task.output<uint8_t>(0) + at[0];
                      uint8_t* __restrict upper = task.output<uint8_t>(1) + at[0];
                      const auto split = [&](int apart) __attribute__((always_inline)) {
                        for (int i = 0; i < length; ++i) {
                          lower[i] = static_cast<uint8_t>(from[i * apart]);
                          upper[i] = static_cast<uint8_t>(from[i * apart] >> 8);
                        }
                      };
                      stride == 1 ? split(1) : split(stride);
                    });
}

struct QuantizeFloatsParams {
  Walk walk;  ///< The input's columns adjoin; those of the scales do too, or are all one.
  OutputParams output;
};

/// Quantizes and transposes in one pass. `Affine` first applies a factor and an addend per scale.
template <class Isa, class Stored, bool Affine>
void quantize_floats(const QuantizeFloatsParams& params, const Task& task) {
  using Float = typename Isa::Float;
  const OutputParams format = params.output;
  const bool one_scale = params.walk.column_strides[2] == 0;
  const int stride = params.walk.column_strides[0];
  params.walk.for_each_run(task, [&](const Walk::Offsets& at, int length) {
    const float* input = task.input<float>(0) + at[1];
    Stored* output = task.output<Stored>() + at[0];
    const auto terms_from = [&](int position) {
      const float* terms = task.input<float>(position) + at[2];
      return [=, first = splat<Float>(*terms)](int i) {
        return one_scale ? first : load<Float>(terms + i);
      };
    };
    const auto scales = terms_from(1);
    const auto factors = terms_from(Affine ? 2 : 1);
    const auto addends = terms_from(Affine ? 3 : 1);
    Stored quantized[Walk::kBlockColumns];
    Output<Isa, Stored, Activation::kNone>::write_run(
        format, stride == 1 ? output : quantized, length, [=](int i) {
          const auto value = load<Float>(input + i);
          return or_zero((Affine ? value * factors(i) + addends(i) : value) / scales(i));
        });
    for (int i = 0; stride != 1 && i < length; ++i) output[i * stride] = quantized[i];
  });
}

}  // namespace QUANTC_KERNELS
