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

template <class Isa, class In>
QUANTC_INLINE void sum_with_squares(const In* input, int length, int64_t& sum, int64_t& squares) {
  if constexpr (sizeof(In) == 1) {
    typename Isa::Int sums{};
    typename Isa::Int products{};
    for (int i = 0; i < length; i += Isa::kLanes) {
      const auto quantized = Isa::load_bytes(input + i) & (Isa::numbers() < length - i);
      sums += quantized;
      products += quantized * quantized;
    }
    const auto plus = [](auto a, auto b) { return a + b; };
    sum = fold_lanes<int32_t>(sums, plus);
    squares = fold_lanes<int32_t>(products, plus);
  } else {
    sum = squares = 0;
    for (int i = 0; i < length; ++i) {
      sum += input[i];
      squares += uint32_t{input[i]} * input[i];
    }
  }
}

/// The further inputs are a multiplier and an addend for each position in a row.
template <class Out, class In>
void int_layer_norm(const NormalizeParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  constexpr int kRows = Standardizer::kRowsAtOnce;
  const NormalizeParams p = params;
  const auto* multipliers = task.input<float>(1);
  const auto* addends = task.input<float>(2);
  const Range rows = task.share(p.rows);
  for (int first = rows.begin; first < rows.end; first += kRows) {
    const int count = std::min(kRows, rows.end - first);
    const auto row = [&](int r) { return task.input<In>(0) + (first + r) * p.input_stride; };
    int64_t sums[kRows];
    int64_t squares[kRows];
    for (int r = 0; r < count; ++r) sum_with_squares<Isa>(row(r), p.length, sums[r], squares[r]);
    Standardizer standards[kRows];
    for (int r = 0; r < count; ++r) standards[r] = quantized_standardizer(p, sums[r], squares[r]);
    for (int r = 0; r < count; ++r) {
      Out::write_run(p.output, task.output<typename Out::Stored>() + (first + r) * p.output_stride,
                     p.length, [=, input = row(r), own = standards[r]](int i) {
                       const Float standard =
                           (Isa::to_float(load_quantized<Isa>(input + i)) - own.mean) * own.factor;
                       return standard * load<Float>(multipliers + i) + load<Float>(addends + i);
                     });
    }
  }
}

struct FloatNormParams {
  int rows;
  int length;
  float epsilon;
  int output_stride;
  int keeps_floats;
  OutputParams output;
};

/// A residual sum if there is an addend, float_layer_norm() and quantize_floats(), a row at a time.
/// The inputs are the data, the addend, the scale and the bias, and then the rounding's scales,
/// factors and addends. The outputs are the quantized values, the sum if there is one, and with
/// `keeps_floats` the LayerNorm's own result. Scratch holds Standardizer::kRowsAtOnce rows.
template <class Isa, class Stored>
void quantize_normalized(const FloatNormParams& params, const Task& task) {
  using Float = typename Isa::Float;
  constexpr int kRows = Standardizer::kRowsAtOnce;
  const FloatNormParams p = params;
  const auto* addend = task.input<float>(1);
  const auto* scale = task.input<float>(2);
  const auto* bias = task.input<float>(3);
  const auto in_steps = [scales = task.input<float>(4), factors = task.input<float>(5),
                         addends = task.input<float>(6)](Float value, int i) {
    return (value * load<Float>(factors + i) + load<Float>(addends + i)) / load<Float>(scales + i);
  };
  float* floats = p.keeps_floats != 0 ? task.output<float>(addend != nullptr ? 2 : 1) : nullptr;
  const Range rows = task.share(p.rows);
  for (int index = rows.begin; index < rows.end; index += kRows) {
    const int count = std::min(kRows, rows.end - index);
    const int first = index * p.length;
    const float* data = task.input<float>(0) + first;
    if (addend != nullptr) {
      // Vectors read past a row's end, where another task may be writing.
      auto* __restrict own = task.scratch_as<float>();
      float* __restrict sum = task.output<float>(1) + first;
      for (int i = 0; i < count * p.length; ++i) sum[i] = own[i] = data[i] + addend[first + i];
      data = task.scratch_as<float>();
    }
    Standardizer standards[kRows];
    Standardizer::of_rows(data, count, p.length, p.epsilon, standards);
    for (int r = 0; r < count; ++r) {
      const auto normalized = [=, row = data + r * p.length, own = standards[r]](int i) {
        return (load<Float>(row + i) - own.mean) * own.factor * load<Float>(scale + i) +
               load<Float>(bias + i);
      };
      for (int i = 0; floats != nullptr && i < p.length; i += Isa::kLanes)
        store_first(floats + first + r * p.length + i, normalized(i), 4 * (p.length - i));
      Output<Isa, Stored, Activation::kNone>::write_run(
          p.output, task.output<Stored>() + (index + r) * p.output_stride, p.length,
          [&](int i) { return or_zero(in_steps(normalized(i), i)); });
    }
  }
}

}  // namespace QUANTC_KERNELS
