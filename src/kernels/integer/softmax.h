#pragma once

#include <cfloat>

#include "kernels/integer/normalize.h"
#include "kernels/integer/walk.h"

namespace QUANTC_KERNELS {

/// In bits. The units are summed in halves, which no lane outgrows.
inline constexpr int kHalfUnits = 15;

/// From each score's distance to its peak.
template <class Isa, int Count, class Float>
QUANTC_INLINE void to_units(Float (&values)[Count]) {
  Float powers[Count];
  QUANTC_UNROLL for (int i = 0; i < Count; ++i) powers[i] = values[i] * kLog2E;
  raise_two<Isa>(powers, kSoftmaxUnit);
  QUANTC_UNROLL for (int i = 0; i < Count; ++i) values[i] =
      values[i] > -kExpLimit ? powers[i] : Float{};
}

template <class Isa, class In>
QUANTC_INLINE typename Isa::Float load_floats(const In* from) {
  if constexpr (std::is_same_v<In, float>) {
    return load<typename Isa::Float>(from);
  } else {
    return Isa::to_float(load_quantized<Isa>(from));
  }
}

// First along the lanes.

/// Copies the scaled row, up to a whole vector, and returns its largest value.
template <class Isa, class In>
QUANTC_INLINE float stage_scores(const NormalizeParams& p, const In* input, float* row) {
  using Float = typename Isa::Float;
  auto peaks = splat<Float>(-INFINITY);
  for (int i = 0; i < p.length; i += Isa::kLanes) {
    Float values = load_floats<Isa>(input + i);
    values = Isa::numbers() < p.length - i ? values * p.input_scale : splat<Float>(-INFINITY);
    store(row + i, values);
    peaks = values > peaks ? values : peaks;
  }
  return fold_lanes<float>(peaks, [](auto a, auto b) { return b > a ? b : a; });
}

/// Turns a staged row into its exponentials, and returns the factor that normalizes them.
template <class Isa>
QUANTC_INLINE float exponentiate_scores(const NormalizeParams& p, float peak, float* row) {
  using Float = typename Isa::Float;
  using Int = typename Isa::Int;
  Int upper{};
  Int lower{};
  for (int i = 0; i < p.length; i += Isa::kLanes) {
    Float units[] = {load<Float>(row + i) - peak};
    to_units<Isa>(units);
    store(row + i, units[0]);
    const Int whole = __builtin_convertvector(units[0], Int);
    upper += whole >> kHalfUnits;
    lower += whole & ((1 << kHalfUnits) - 1);
  }
  const auto total = [](Int parts) {
    return fold_lanes<int64_t>(__builtin_convertvector(parts, Vector<int64_t, Isa::kLanes>),
                               [](auto a, auto b) { return a + b; });
  };
  const int64_t sum = (total(upper) << kHalfUnits) + total(lower);
  return static_cast<float>(1 / (static_cast<double>(sum > 0 ? sum : 1) * p.constant));
}

/// Each stage of a row waits for the one before it, so several rows take turns.
inline constexpr int kSoftmaxRows = 4;
/// In scratch memory each takes a multiple of this many floats.
inline constexpr int kSoftmaxRun = 16;

/// In is quantized or float. `scratch` has room for those rows, and four vectors more.
template <class Out, class In>
void softmax_rows(const NormalizeParams& params, Range rows, const In* inputs,
                  typename Out::Stored* outputs, float* scratch) {
  using Isa = typename Out::Isa;
  const NormalizeParams p = params;
  const auto row = [=](int r) { return scratch + r * round_up(p.length, kSoftmaxRun); };
  for (int first = rows.begin; first < rows.end; first += kSoftmaxRows) {
    const int count = std::min(kSoftmaxRows, rows.end - first);
    float terms[kSoftmaxRows];
    for (int r = 0; r < count; ++r)
      terms[r] = stage_scores<Isa>(p, inputs + (first + r) * p.input_stride, row(r));
    for (int r = 0; r < count; ++r) terms[r] = exponentiate_scores<Isa>(p, terms[r], row(r));
    for (int r = 0; r < count; ++r) {
      Out::write_run(p.output, outputs + (first + r) * p.output_stride, p.length,
                     [&](int i) { return load<typename Isa::Float>(row(r) + i) * terms[r]; });
    }
  }
}

template <class Out, class In>
void int_softmax(const NormalizeParams& p, const Task& task) {
  softmax_rows<Out>(p, task.share(p.rows), task.input<In>(0), task.output<typename Out::Stored>(),
                    task.scratch_as<float>());
}

// Then with a softmax in each lane, which needs no step across the lanes.

template <class Float, int Vectors>
QUANTC_INLINE void raise_peaks(const Float (*scores)[Vectors], Range rows,
                               Float (&peaks)[Vectors]) {
  for (int row = rows.begin; row < rows.end; ++row) {
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) peaks[v] =
        scores[row][v] > peaks[v] ? scores[row][v] : peaks[v];
  }
}

/// Turns the scores into their exponentials, and the peaks into the factors that normalize those.
template <class Isa, int Vectors, class Float>
__attribute__((noinline)) void exponentiate_columns(Float (*scores)[Vectors], int rows,
                                                    float output_scale, Float (&terms)[Vectors]) {
  using Int = typename Isa::Int;
  using Double = Vector<double, Isa::kLanes>;
  constexpr int kMostRows = 1 << kHalfUnits;
  Float peaks[Vectors];
  QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) peaks[v] = terms[v];
  Double totals[Vectors] = {};
  for (int first = 0; first < rows; first += kMostRows) {
    Int upper[Vectors] = {};
    Int all[Vectors] = {};  // it wraps, and the upper halves say how often
    for (int row = first; row < std::min(rows, first + kMostRows); ++row) {
      Float units[Vectors];
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) units[v] = scores[row][v] - peaks[v];
      to_units<Isa>(units);
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
        scores[row][v] = units[v];
        const Int whole = __builtin_convertvector(units[v], Int);
        upper[v] += whole >> kHalfUnits;
        all[v] = Isa::wrapping_add(all[v], whole);
      }
    }
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
      const Int lower = Isa::wrapping_add(all[v], Isa::wrapping_times(upper[v], -kMostRows));
      totals[v] += __builtin_convertvector(upper[v], Double) * double{kMostRows} +
                   __builtin_convertvector(lower, Double);
    }
  }
  // Where all is masked, any finite factor will do.
  QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) terms[v] =
      Isa::at_most(__builtin_convertvector(1 / (totals[v] * double{output_scale}), Float),
                   splat<Float>(FLT_MAX));
}

struct SoftmaxAcrossParams {
  Walk walk;                ///< Through all axes but the softmax's; the columns adjoin.
  NormalizeParams softmax;  ///< Its strides are along its own axis.
};

/// Scratch holds four vectors of floats for each position along the axis.
template <class Out, class In>
void softmax_across(const SoftmaxAcrossParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  constexpr int kVectors = 4;
  const NormalizeParams p = params.softmax;
  auto* scores = task.scratch_as<Float[kVectors]>();
  params.walk.for_each_run(task, [&](const Walk::Offsets& at, int columns) {
    for (int first = 0; first < columns; first += kVectors * Isa::kLanes) {
      for (int row = 0; row < p.length; ++row) {
        const In* input = task.input<In>(0) + at[1] + row * p.input_stride + first;
        QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) scores[row][v] =
            load_floats<Isa>(input + v * Isa::kLanes) * p.input_scale;
      }
      Float terms[kVectors];
      std::fill_n(terms, kVectors, splat<Float>(-INFINITY));
      raise_peaks(scores, {0, p.length}, terms);
      exponentiate_columns<Isa>(scores, p.length, p.constant, terms);
      auto* output = task.output<typename Out::Stored>() + at[0] + first;
      for (int row = 0; row < p.length; ++row) {
        Float shares[kVectors];
        QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) shares[v] = scores[row][v] * terms[v];
        Out::write(p.output, shares, output + row * p.output_stride, columns - first);
      }
    }
  });
}

}  // namespace QUANTC_KERNELS
