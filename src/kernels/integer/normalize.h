#pragma once

#include <cmath>

#include "kernels/common/task.h"
#include "kernels/integer/output.h"

namespace QUANTC_KERNELS {

/// Rows that are each normalized on their own.
struct NormalizeParams {
  int rows;
  int length;
  int input_step;
  int output_step;
  float input_scale;
  float constant;  ///< A softmax's output scale, or LayerNorm's epsilon.
  OutputParams output;
};

/// In is uint8_t or float. Scratch holds a row of floats, and two vectors more.
template <class Out, class In>
void int_softmax(const NormalizeParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  using Int = typename Isa::Int;
  constexpr int kHalf = 15;  // the units are summed in halves, which no lane outgrows
  const NormalizeParams p = params;
  auto* row = task.scratch_as<float>();
  const Range rows = task.share(p.rows);
  for (int index = rows.begin; index < rows.end; ++index) {
    const In* input = task.input<In>(0) + index * p.input_step;
    for (int i = 0; i < p.length; ++i) row[i] = static_cast<float>(input[i]) * p.input_scale;
    store(row + p.length, splat<Float>(-INFINITY));
    auto peaks = splat<Float>(-INFINITY);
    for (int i = 0; i < p.length; i += Isa::kLanes) {
      const auto values = load<Float>(row + i);
      peaks = values > peaks ? values : peaks;
    }
    float peak = -INFINITY;
    for (int lane = 0; lane < Isa::kLanes; ++lane) peak = peaks[lane] > peak ? peaks[lane] : peak;
    Int upper{};
    Int lower{};
    for (int i = 0; i < p.length; i += Isa::kLanes) {
      const Float distance = load<Float>(row + i) - peak;
      const Float units =
          distance > -kExpLimit ? exponential<Isa>(distance) * kSoftmaxUnit : Float{};
      store(row + i, units);
      const Int whole = __builtin_convertvector(units, Int);
      upper += whole >> kHalf;
      lower += whole & ((1 << kHalf) - 1);
    }
    int64_t sum = 0;
    for (int lane = 0; lane < Isa::kLanes; ++lane)
      sum += (int64_t{upper[lane]} << kHalf) + lower[lane];
    const auto factor =
        static_cast<float>(1 / (static_cast<double>(sum > 0 ? sum : 1) * p.constant));
    Out::write_run(p.output, task.output<typename Out::Stored>() + index * p.output_step, p.length,
                   [=](int i) { return load<Float>(row + i) * factor; });
  }
}

/// The further inputs are a multiplier and an addend for each position in a row.
template <class Out>
void int_layer_norm(const NormalizeParams& params, const Task& task) {
  using Isa = typename Out::Isa;
  using Float = typename Isa::Float;
  const NormalizeParams p = params;
  const auto* multipliers = task.input<float>(1);
  const auto* addends = task.input<float>(2);
  const Range rows = task.share(p.rows);
  for (int index = rows.begin; index < rows.end; ++index) {
    const uint8_t* input = task.input<uint8_t>(0) + index * p.input_step;
    int sum = 0;
    int squares = 0;
    for (int i = 0; i < p.length; ++i) {
      sum += input[i];
      squares += input[i] * input[i];
    }
    const double count = p.length;
    const double scale = p.input_scale;
    const double variance = (count * squares - static_cast<double>(sum) * sum) / (count * count);
    const auto mean = static_cast<float>(sum / count);
    const auto factor =
        static_cast<float>(scale / std::sqrt(variance * scale * scale + p.constant));
    Out::write_run(p.output, task.output<typename Out::Stored>() + index * p.output_step, p.length,
                   [=](int i) {
                     const Float standard =
                         (Isa::to_float(Isa::load_bytes(input + i)) - mean) * factor;
                     return standard * load<Float>(multipliers + i) + load<Float>(addends + i);
                   });
  }
}

}  // namespace QUANTC_KERNELS
