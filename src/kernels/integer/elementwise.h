#pragma once

#include <array>

#include "kernels/integer/output.h"
#include "kernels/integer/walk.h"

// In each of these walks, the columns of the output and of the first input adjoin.

namespace QUANTC_KERNELS {

/// The second input is the table, of 256 bytes.
template <class Isa>
void look_up(const Walk& walk, const Task& task) {
  using Bytes = typename Isa::Bytes;
  const auto* table = task.input<uint8_t>(1);
  walk.for_each_run(task, [&](const Walk::Offsets& at, int length) {
    const uint8_t* input = task.input<uint8_t>(0) + at[1];
    uint8_t* output = task.output<uint8_t>() + at[0];
    for (int i = 0; i < length; i += sizeof(Bytes))
      store_first(output + i, Isa::look_up(table, load<Bytes>(input + i)), length - i);
  });
}

/// The same where the input or the output has 16 bits.
template <class In, class Stored>
void look_up_wide(const Walk& walk, const Task& task) {
  const auto* table = task.input<Stored>(1);
  walk.for_each_run(task, [&](const Walk::Offsets& at, int length) {
    const In* input = task.input<In>(0) + at[1];
    Stored* output = task.output<Stored>() + at[0];
    for (int i = 0; i < length; ++i) output[i] = table[input[i]];
  });
}

struct AffineParams {
  Walk walk;  ///< Its last tensor is the terms, whose columns adjoin too.
  OutputParams output;
};

/// The further inputs are a multiplier and an addend for each channel.
template <class Out, class In>
void affine(const AffineParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  const OutputParams format = params.output;
  params.walk.for_each_run(task, [&](const Walk::Offsets& at, int length) {
    const In* input = task.input<In>(0) + at[1];
    const float* multipliers = task.input<float>(1) + at[2];
    const float* addends = task.input<float>(2) + at[2];
    Out::write_run(format, task.output<typename Out::Stored>() + at[0], length, [=](int i) {
      return Isa::to_float(load_quantized<Isa>(input + i)) * load<Float>(multipliers + i) +
             load<Float>(addends + i);
    });
  });
}

struct CombineParams {
  Walk walk;  ///< The second input's columns adjoin, or are all one element.
  int zero_points[2];
  float multipliers[2];  ///< A product has only the first.
  OutputParams output;
};

/// The sum or the product of two quantized tensors.
template <class Out, bool IsProduct, class First, class Second>
void combine(const CombineParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  const Walk& walk = params.walk;
  walk.for_each_stack(task, [&](const Walk::Offsets& at, int rows, int length) {
    // Copies, which no store of bytes can alias.
    const auto compute = [first = task.input<First>(0) + at[1], first_stride = walk.row_strides[1],
                          second = task.input<Second>(1) + at[2],
                          second_stride = walk.row_strides[2],
                          repeats = walk.column_strides[2] == 0,
                          zeros = std::to_array(params.zero_points),
                          factors = std::to_array(params.multipliers)](ptrdiff_t row, int i) {
      const Second* other = second + row * second_stride;
      const Float a = Isa::to_float(load_quantized<Isa>(first + row * first_stride + i) - zeros[0]);
      const Float b = Isa::to_float(
          (repeats ? splat<typename Isa::Int>(int{*other}) : load_quantized<Isa>(other + i)) -
          zeros[1]);
      return IsProduct ? a * b * factors[0] : a * factors[0] + b * factors[1];
    };
    Out::write_runs(OutputParams(params.output), task.output<typename Out::Stored>() + at[0],
                    walk.row_strides[0], rows, length, compute);
  });
}

}  // namespace QUANTC_KERNELS
