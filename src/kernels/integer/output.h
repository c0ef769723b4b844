#pragma once

#include <bit>
#include <type_traits>

#include "kernels/integer/activation.h"
#include "kernels/integer/lanes.h"

// Integer kernels keep activations unsigned: int8 values and their zero points are stored plus 128,
// which loses nothing. They may read past a row's end, but never write there, as the next bytes
// may be another part of a Concat.

namespace QUANTC_KERNELS {

struct OutputParams {
  int zero_point;
  int lowest_byte;  ///< `low` plus the zero point.
  float low;        ///< In steps from the zero point, or in real units for a float output.
  float high;
  float alpha;  ///< The activation's own constants.
  float beta;
  float inverse_scale;  ///< Turns the activation's result into steps.
};

/// How a kernel's float results are activated, clamped and stored, as uint8_t, uint16_t or float.
template <class TheIsa, class TheStored, Activation Function>
struct Output {
  using Isa = TheIsa;
  using Stored = TheStored;
  using Float = typename Isa::Float;
  static constexpr Activation kFunction = Function;

  /// Stores the first `valid` of `values`, or all of them.
  template <int Vectors>
  static QUANTC_INLINE void write(const OutputParams& p, const Float (&values)[Vectors], Stored* to,
                                  int valid) {
    write_rows<false, 1, Vectors>(p, values, to, 0, 1, valid, nullptr);
  }

  /// The same for the first `rows` of several, `stride` apart. With `PerChannel`, `output_terms`
  /// has each column's own inverse scale, slope or, where there is no activation, upper bound.
  template <bool PerChannel, int Rows, int Vectors>
  static QUANTC_INLINE void write_rows(const OutputParams& p, const Float (&given)[Rows * Vectors],
                                       Stored* to, ptrdiff_t stride, ptrdiff_t rows, int valid,
                                       const float* output_terms) {
    constexpr int kLanes = Isa::kLanes;
    Float values[Rows * Vectors];
    QUANTC_UNROLL for (int i = 0; i < Rows * Vectors; ++i) values[i] = given[i];
    activate<Isa, Function, kRounds>(values, p.alpha, p.beta);
    [[maybe_unused]] Int steps[Rows * Vectors];
    QUANTC_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
      const int lane = i % Vectors * kLanes;
      const Float value =
          bounded<PerChannel>(p, values[i], PerChannel ? output_terms + lane : nullptr);
      if constexpr (kIsBytes) {
        steps[i] = Isa::round(value);
      } else if (__builtin_expect(valid > lane && i / Vectors < rows, 1)) {
        Stored* at = to + i / Vectors * stride + lane;
        const int bytes = (valid - lane < kLanes ? valid - lane : kLanes) * int{sizeof(Stored)};
        if constexpr (std::is_same_v<Stored, float>) {
          store_first(at, value, bytes);
        } else {
          store_first(at, Isa::words_of(in_low_bits(value) + p.zero_point), bytes);
        }
      }
    }
    if constexpr (kIsBytes) store_steps<0, Rows, Vectors>(p, steps, to, stride, rows, valid);
  }

  /// What write() would store, a lane each.
  static QUANTC_INLINE auto result(const OutputParams& p, Float value) {
    Float values[] = {value};
    activate<Isa, Function, kRounds>(values, p.alpha, p.beta);
    value = bounded<false>(p, values[0], nullptr);
    if constexpr (std::is_same_v<Stored, float>) {
      return value;
    } else {
      if constexpr (kIsBytes) value = Isa::at_least(value, splat<Float>(p.low));
      return in_low_bits(value) + (p.zero_point - std::bit_cast<int32_t>(Isa::kNoFraction));
    }
  }

  /// Stores `length` results. `compute(i)` gives the vector that starts at the i-th.
  template <class Compute>
  static QUANTC_INLINE void write_run(const OutputParams& p, Stored* to, int length,
                                      Compute compute) {
    constexpr int kLanes = Isa::kLanes;
    int i = 0;
    for (; i + 2 * kLanes < length; i += 4 * kLanes) {
      const Float values[] = {compute(i), compute(i + kLanes), compute(i + 2 * kLanes),
                              compute(i + 3 * kLanes)};
      write(p, values, to + i, length - i);
    }
    if (i < length) {
      const Float values[] = {compute(i), compute(i + kLanes)};
      write(p, values, to + i, length - i);
    }
  }

  /// The same for several rows, `stride` apart, with `compute(row, i)`. Short ones go together.
  template <class Compute>
  static QUANTC_INLINE void write_runs(const OutputParams& p, Stored* to, ptrdiff_t stride,
                                       ptrdiff_t rows, int length, Compute compute) {
    constexpr int kTogether = 4;
    if (length > Isa::kLanes) {
      for (ptrdiff_t row = 0; row < rows; ++row)
        write_run(p, to + row * stride, length, [&](int i) { return compute(row, i); });
      return;
    }
    for (ptrdiff_t row = 0; row < rows; row += kTogether) {
      Float values[kTogether];
      QUANTC_UNROLL for (int r = 0; r < kTogether; ++r) values[r] =
          compute(row + r < rows ? row + r : row, 0);
      write_rows<false, kTogether, 1>(p, values, to + row * stride, stride, rows - row, length,
                                      nullptr);
    }
  }

 private:
  using Int = typename Isa::Int;
  /// `realize` sees to it that what is rounded is finite.
  static constexpr bool kRounds = !std::is_same_v<Stored, float>;
  static constexpr bool kIsBytes = std::is_same_v<Stored, uint8_t>;

  /// The sum has no bits left for a fraction, and ends in those of the whole number.
  static QUANTC_INLINE Int in_low_bits(Float value) {
    return reinterpret_cast<Int>(value + Isa::kNoFraction);
  }

  /// For bytes the lower bound is a whole step, so it waits until four times as many fit a vector.
  template <bool PerChannel>
  static QUANTC_INLINE Float bounded(const OutputParams& p, Float value, const float* terms) {
    const auto term = [&](float shared) {
      return PerChannel ? load<Float>(terms) : splat<Float>(shared);
    };
    auto high = splat<Float>(p.high);
    if constexpr (Function == Activation::kPRelu) {
      value = (value < 0 ? value * term(0) : value) * p.inverse_scale;
    } else if constexpr (Function != Activation::kNone) {
      value *= term(p.inverse_scale);
    } else {
      high = term(p.high);
    }
    if constexpr (std::is_same_v<Stored, float>) {
      // Not at_least() and at_most(), since the sign of a zero shows here.
      value = p.low > value ? splat<Float>(p.low) : value;
      return high < value ? high : value;
    } else {
      return Isa::at_most(kIsBytes ? value : Isa::at_least(value, splat<Float>(p.low)), high);
    }
  }

  /// From row `First` on. Narrow rows are packed together.
  template <int First, int Rows, int Vectors>
  static QUANTC_INLINE void store_steps(const OutputParams& p, const Int (&steps)[Rows * Vectors],
                                        uint8_t* to, ptrdiff_t stride, ptrdiff_t rows, int valid) {
    constexpr int kWidth = Vectors * Isa::kLanes;
    constexpr int kTogether = Rows - First < 4 / Vectors ? Rows - First : 4 / Vectors;
    Int own[kTogether * Vectors];
    QUANTC_UNROLL for (int i = 0; i < kTogether * Vectors; ++i) own[i] = steps[First * Vectors + i];
    if constexpr (kTogether == 1) {
      Isa::store_bytes(to, own, p.zero_point, p.lowest_byte, valid);
    } else {
      constexpr int kAll = kTogether == 3 ? 4 : kTogether;  // a whole vector stays in a register
      Int padded[kAll * Vectors];
      QUANTC_UNROLL for (int i = 0; i < kAll * Vectors; ++i) padded[i] =
          own[i < kTogether * Vectors ? i : 0];
      Vector<uint8_t, kWidth> packed[kAll];
      Isa::store_bytes(reinterpret_cast<uint8_t*>(packed), padded, p.zero_point, p.lowest_byte,
                       kAll * kWidth);
      if (kAll == kTogether && stride == kWidth && valid >= kWidth && rows >= kTogether) {
        std::memcpy(to, packed, sizeof packed);
      } else {
        QUANTC_UNROLL for (int r = 0; r < kTogether; ++r) {
          if (r < rows) store_first(to + r * stride, packed[r], valid);
        }
      }
    }
    if constexpr (First + kTogether < Rows) {
      if (rows > kTogether)
        store_steps<First + kTogether, Rows, Vectors>(p, steps, to + kTogether * stride, stride,
                                                      rows - kTogether, valid);
    }
  }
};

}  // namespace QUANTC_KERNELS
