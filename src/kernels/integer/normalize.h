#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/moments.h"
#include "kernels/common/task.h"
#include "kernels/integer/output.h"

namespace QUANTC_KERNELS {

/// Rows that are each normalized on their own.
struct NormalizeParams {
  int rows;
  int length;
  int input_stride;
  int output_stride;
  float input_scale;
  float constant;  ///< A softmax's output scale, or LayerNorm's epsilon.
  OutputParams output;
};

/// Copies the scaled row, up to a whole vector, and returns its largest value.
template <class Isa, class In>
QUANTC_INLINE float stage_scores(const NormalizeParams& p, const In* input, float* row) {
  using Float = typename Isa::Float;
  auto peaks = splat<Float>(-INFINITY);
  for (int i = 0; i < p.length; i += Isa::kLanes) {
    Float values;
    if constexpr (std::is_same_v<In, float>) {
      values = load<Float>(input + i);
    } else {
      values = Isa::to_float(load_quantized<Isa>(input + i));
    }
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
  constexpr int kHalf = 15;  // the units are summed in halves, which no lane outgrows
  Int upper{};
  Int lower{};
  for (int i = 0; i < p.length; i += Isa::kLanes) {
    const Float distance = load<Float>(row + i) - peak;
    const Float units = distance > -kExpLimit ? exponential<Isa>(distance) * kSoftmaxUnit : Float{};
    store(row + i, units);
    const Int whole = __builtin_convertvector(units, Int);
    upper += whole >> kHalf;
    lower += whole & ((1 << kHalf) - 1);
  }
  const auto total = [](Int parts) {
    return fold_lanes<int64_t>(__builtin_convertvector(parts, Vector<int64_t, Isa::kLanes>),
                               [](auto a, auto b) { return a + b; });
  };
  const int64_t sum = (total(upper) << kHalf) + total(lower);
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

/// Holds the sum of a row's squares.
template <class In>
using SumOf = std::conditional_t<sizeof(In) == 1, int32_t, int64_t>;

QUANTC_PORTABLE inline Standardizer quantized_standardizer(const NormalizeParams& p, int64_t sum,
                                                           int64_t squares) {
  const double count = p.length;
  const double scale = p.input_scale;
  const double variance = static_cast<double>(p.length * squares - sum * sum) / (count * count);
  return {static_cast<float>(static_cast<double>(sum) / count),
          static_cast<float>(scale / std::sqrt(variance * scale * scale + p.constant))};
}

/// The further inputs are a multiplier and an addend for each position in a row.
template <class Out, class In>
void int_layer_norm(const NormalizeParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  const NormalizeParams p = params;
  const auto* multipliers = task.input<float>(1);
  const auto* addends = task.input<float>(2);
  const Range rows = task.share(p.rows);
  for (int index = rows.begin; index < rows.end; ++index) {
    const In* input = task.input<In>(0) + index * p.input_stride;
    SumOf<In> sum = 0;
    SumOf<In> squares = 0;
    for (int i = 0; i < p.length; ++i) {
      sum += input[i];
      squares += SumOf<In>{input[i]} * input[i];
    }
    const Standardizer standardizer = quantized_standardizer(p, sum, squares);
    const float mean = standardizer.mean;
    const float factor = standardizer.factor;
    Out::write_run(p.output, task.output<typename Out::Stored>() + index * p.output_stride,
                   p.length, [=](int i) {
                     const Float standard =
                         (Isa::to_float(load_quantized<Isa>(input + i)) - mean) * factor;
                     return standard * load<Float>(multipliers + i) + load<Float>(addends + i);
                   });
  }
}

struct FloatNormParams {
  int rows;
  int length;
  float epsilon;
  float output_scale;
  int output_stride;
  int keeps_floats;
  OutputParams output;
};

/// A residual sum if there is an addend, float_layer_norm() and quantize_floats(), a row at a time.
/// The inputs are the data, the addend, the scale and the bias; the outputs the quantized values,
/// the sum if there is one, and with `keeps_floats` the unrounded values.
template <class Isa, class Stored>
void quantize_normalized(const FloatNormParams& params, const Task& task) {
  using Float = typename Isa::Float;
  const FloatNormParams p = params;
  const auto* addend = task.input<float>(1);
  const auto* scale = task.input<float>(2);
  const auto* bias = task.input<float>(3);
  const Range rows = task.share(p.rows);
  for (int index = rows.begin; index < rows.end; ++index) {
    const int first = index * p.length;
    const float* row = task.input<float>(0) + first;
    if (addend != nullptr) {
      float* sum = task.output<float>(1) + first;
      for (int i = 0; i < p.length; ++i) sum[i] = row[i] + addend[first + i];
      // Vectors read past a row's end, where another task may be writing.
      const bool has_room = (rows.end - 1 - index) * p.length >= 4 * Isa::kLanes;
      row = has_room ? sum : std::copy_n(sum, p.length, task.scratch_as<float>()) - p.length;
    }
    const Standardizer standard = Standardizer::of(row, p.length, p.epsilon);
    if (p.keeps_floats != 0) {
      float* floats = task.output<float>(addend != nullptr ? 2 : 1) + first;
      for (int i = 0; i < p.length; ++i)
        floats[i] = (row[i] - standard.mean) * standard.factor * scale[i] + bias[i];
    }
    Output<Isa, Stored, Activation::kNone>::write_run(
        p.output, task.output<Stored>() + index * p.output_stride, p.length, [=](int i) {
          const Float value = (load<Float>(row + i) - standard.mean) * standard.factor;
          return or_zero((value * load<Float>(scale + i) + load<Float>(bias + i)) / p.output_scale);
        });
  }
}

}  // namespace QUANTC_KERNELS
