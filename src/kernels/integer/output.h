#pragma once

#include <type_traits>

#include "kernels/integer/activation.h"

// Integer kernels keep activations unsigned: int8 codes and their zero points are stored plus 128,
// which loses nothing. They may read past a row's end, but never write there, as the next bytes
// may be another part of a Concat.

namespace QUANTC_KERNELS {

/// Copies fewer than Size bytes, Size being a power of two, with no call and no loop.
template <int Size>
QUANTC_INLINE void copy_short(void* to, const void* from, int bytes) {
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  constexpr int kHalf = Size / 2;
  if (bytes >= kHalf) {
    std::memcpy(target, source, kHalf);
    std::memcpy(target + bytes - kHalf, source + bytes - kHalf, kHalf);
  } else if constexpr (kHalf > 1) {
    copy_short<kHalf>(to, from, bytes);
  }
}

/// Stores the first `valid` bytes of `value`, or all of them.
template <class V>
QUANTC_INLINE void store_first(uint8_t* to, V value, int valid) {
  if (__builtin_expect(valid >= static_cast<int>(sizeof value), 1)) return store(to, value);
  const V whole = value;  // only the copy need live in memory
  copy_short<sizeof value>(to, &whole, valid);
}

struct OutputParams {
  int zero_point;
  float low;  ///< In steps from the zero point, or in real units for a float output.
  float high;
  float alpha;  ///< The activation's own constants.
  float beta;
  float gain;  ///< Turns the activation's result into steps.
};

/// How a kernel's float results are activated, clamped and stored, as uint8_t or float.
template <class TheIsa, class TheStored, Activation Function>
struct Output {
  using Isa = TheIsa;
  using Stored = TheStored;
  using Float = typename Isa::Float;

  /// Stores the first `valid` of `values`, or all of them. With `PerChannel`, `tops` has each one's
  /// own gain or, where there is no activation, its own upper bound.
  template <bool PerChannel = false, int Vectors>
  static QUANTC_INLINE void write(const OutputParams& p, const Float (&values)[Vectors], Stored* to,
                                  int valid, const float* tops = nullptr) {
    constexpr int kWidth = Vectors * Isa::kLanes;
    Stored partial[kWidth];
    const bool is_whole = __builtin_expect(valid >= kWidth, 1);
    Stored* target = is_whole ? to : partial;
    typename Isa::Int codes[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      Float value = values[v];
      const auto top = [&](float shared) {
        return PerChannel ? load<Float>(tops + v * Isa::kLanes) : splat<Float>(shared);
      };
      if constexpr (Function != Activation::kNone) {
        value = activate<Isa, Function>(value, p.alpha, p.beta) * top(p.gain);
        value = clamp_between<Isa>(value, p.low, p.high);
      } else {
        value = Isa::clamp(value, splat<Float>(p.low), top(p.high));
      }
      if constexpr (std::is_same_v<Stored, float>) {
        store(target + v * Isa::kLanes, value);
      } else {
        codes[v] = Isa::round(value) + p.zero_point;
      }
    }
    if constexpr (!std::is_same_v<Stored, float>) Isa::store_bytes(target, codes);
    if (!is_whole) copy_short<sizeof partial>(to, partial, valid * sizeof(Stored));
  }

  /// Stores `length` results. `compute(i)` gives the vector that starts at the i-th.
  template <class Compute>
  static QUANTC_INLINE void write_run(const OutputParams& p, Stored* to, int length,
                                      Compute compute) {
    for (int i = 0; i < length; i += 2 * Isa::kLanes) {
      const Float values[] = {compute(i), compute(i + Isa::kLanes)};
      write(p, values, to + i, length - i);
    }
  }
};

}  // namespace QUANTC_KERNELS
