#pragma once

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

  /// Stores the first `valid` of `values`, or all of them. With `PerChannel`, `output_terms` has
  /// each one's own inverse scale or, where there is no activation, its own upper bound.
  template <bool PerChannel = false, int Vectors>
  static QUANTC_INLINE void write(const OutputParams& p, const Float (&values)[Vectors], Stored* to,
                                  int valid, const float* output_terms = nullptr) {
    Float activated[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) activated[v] =
        activate<Isa, Function>(values[v], p.alpha, p.beta);
    write_activated<PerChannel>(p, activated, to, valid, output_terms);
  }

  template <bool PerChannel, int Vectors>
  static QUANTC_INLINE void write_activated(const OutputParams& p, const Float (&values)[Vectors],
                                            Stored* to, int valid, const float* output_terms) {
    [[maybe_unused]] typename Isa::Int steps[Vectors];
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      const int lane = v * Isa::kLanes;
      const auto term = [&](float shared) {
        return PerChannel ? load<Float>(output_terms + lane) : splat<Float>(shared);
      };
      Float value = values[v];
      auto high = splat<Float>(p.high);
      if constexpr (Function != Activation::kNone) {
        value *= term(p.inverse_scale);
      } else {
        high = term(p.high);
      }
      if constexpr (std::is_same_v<Stored, float>) {
        if (__builtin_expect(valid <= lane, 0)) continue;
        // Not at_least() and at_most(), since the sign of a zero shows here.
        value = p.low > value ? splat<Float>(p.low) : value;
        store_first(to + lane, high < value ? high : value,
                    (valid - lane < Isa::kLanes ? valid - lane : Isa::kLanes) * 4);
      } else if constexpr (std::is_same_v<Stored, uint16_t>) {
        if (__builtin_expect(valid <= lane, 0)) continue;
        // The sum has no bits left for a fraction, and ends in those of the whole number.
        value = Isa::at_most(Isa::at_least(value, splat<Float>(p.low)), high) + 0x1.8p23F;
        store_first(to + lane,
                    Isa::words_of(reinterpret_cast<typename Isa::Int>(value) + p.zero_point),
                    (valid - lane) < Isa::kLanes ? (valid - lane) * 2 : Isa::kLanes * 2);
      } else {
        steps[v] = Isa::round(Isa::at_most(value, high));
      }
    }
    // The lower bound is a whole step, so it can wait until four times as many values fit a vector.
    if constexpr (std::is_same_v<Stored, uint8_t>)
      Isa::store_bytes(to, steps, p.zero_point, p.lowest_byte, valid);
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
};

}  // namespace QUANTC_KERNELS
