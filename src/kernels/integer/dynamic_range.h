#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/generic/quantize.h"
#include "kernels/integer/output.h"

// DynamicQuantizeLinear in two calls, since every element waits for the range of all.

namespace QUANTC_KERNELS {

struct DynamicRangeParams {
  int count;
  int parts;    ///< The first call's tasks.
  int outputs;  ///< The second and third are the scale and the zero point.
};

/// The least and the greatest of each part, with 0.
template <class Isa>
void find_ranges(const DynamicRangeParams& p, const Task& task) {
  using Float = typename Isa::Float;
  constexpr int kVectors = 4;
  const auto lower = [](auto held, auto next) { return next < held ? next : held; };
  const auto higher = [](auto held, auto next) { return next > held ? next : held; };
  const auto* input = task.input<float>(0);
  const Range own = task.share(p.count);
  Float lows[kVectors] = {};
  Float highs[kVectors] = {};
  int i = own.begin;
  for (; i + kVectors * Isa::kLanes <= own.end; i += kVectors * Isa::kLanes) {
    QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
      lows[v] = lower(lows[v], load<Float>(input + i + v * Isa::kLanes));
      highs[v] = higher(highs[v], load<Float>(input + i + v * Isa::kLanes));
    }
  }
  auto low = fold_lanes<float>(lower(lower(lows[0], lows[1]), lower(lows[2], lows[3])), lower);
  auto high =
      fold_lanes<float>(higher(higher(highs[0], highs[1]), higher(highs[2], highs[3])), higher);
  for (; i < own.end; ++i) {
    low = lower(low, input[i]);
    high = higher(high, input[i]);
  }
  task.output<float>()[2 * task.index] = low;
  task.output<float>()[2 * task.index + 1] = high;
}

/// The second input has those ranges.
template <class Isa>
void quantize_to_range(const DynamicRangeParams& p, const Task& task) {
  float low = 0;
  float high = 0;
  for (int part = 0; part < p.parts; ++part) {
    low = std::min(low, task.input<float>(1)[2 * part]);
    high = std::max(high, task.input<float>(1)[2 * part + 1]);
  }
  const auto [scale, zero_point] = dynamic_quantization(low, high);
  const auto zero = static_cast<float>(zero_point);
  const Range own = task.share(p.count);
  Output<Isa, uint8_t, Activation::kNone>::write_run(
      {zero_point, 0, -zero, 255 - zero, 0, 0, 1}, task.output<uint8_t>() + own.begin, own.size(),
      [scale = scale, input = task.input<float>(0) + own.begin](int i) {
        return or_zero(load<typename Isa::Float>(input + i) / scale);
      });
  if (task.index == 0 && p.outputs > 1) *task.output<float>(1) = scale;
  if (task.index == 0 && p.outputs > 2) *task.output<uint8_t>(2) = zero_point;
}

}  // namespace QUANTC_KERNELS
