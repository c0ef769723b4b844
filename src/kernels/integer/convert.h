#pragma once

#include "kernels/integer/output.h"
#include "kernels/integer/walk.h"

// The ways from one layout to another, and from floats to quantized values.

namespace QUANTC_KERNELS {

struct ConvertParams {
  Walk walk;
  int flip;  ///< XORed into each element: 128 turns int8 values unsigned, and back.
};

/// T is an unsigned integer of the elements' size.
template <class T>
void convert(const ConvertParams& params, const Task& task) {
  const T* input = task.input<T>(0);
  T* output = task.output<T>();
  const auto flip = static_cast<T>(params.flip);
  const int to_stride = params.walk.column_strides[0];
  const int from_stride = params.walk.column_strides[1];
  params.walk.for_each_run(task, [=](const Walk::Offsets& at, int length) {
    T* to = output + at[0];
    const T* from = input + at[1];
    if (to_stride == 1 && from_stride == 1 && flip == 0 && length > 8) {
      std::memcpy(to, from, length * sizeof(T));
    } else {
      for (int i = 0; i < length; ++i) to[i * to_stride] = from[i * from_stride] ^ flip;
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
