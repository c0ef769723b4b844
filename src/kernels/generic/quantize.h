#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/common/task.h"

namespace QUANTC_KERNELS {

/// To the nearest integer, ties to even, for |value| < 2^22. The sum has no bits left for a
/// fraction, so the addition itself rounds; unlike nearbyint this vectorizes on every target.
QUANTC_PORTABLE QUANTC_INLINE int round_to_even(float value) {
  constexpr float kNoFraction = 12582912.0F;  // 1.5 * 2^23
  return static_cast<int>((value + kNoFraction) - kNoFraction);
}

/// ONNX's QuantizeLinear for one value.
template <class T>
QUANTC_PORTABLE QUANTC_INLINE T quantize_value(float value, float scale, int zero_point) {
  const auto low = static_cast<float>(std::numeric_limits<T>::min() - zero_point);
  const auto high = static_cast<float>(std::numeric_limits<T>::max() - zero_point);
  float steps = value / scale;
  steps = std::isnan(steps) ? 0.0F : steps;
  steps = steps < low ? low : steps;
  steps = steps > high ? high : steps;
  return static_cast<T>(round_to_even(steps) + zero_point);
}

/// The tensor is seen as [outer, channels, inner], with a scale and a zero point per channel.
struct QuantizeParams {
  int outer;
  int channels;
  int inner;
};

/// Calls `body(begin, end, scale, zero_point)` for each of the task's runs within one channel.
template <class T, class Body>
QUANTC_PORTABLE void for_each_channel_run(const QuantizeParams& p, const Task& task, Body body) {
  const T* zero_points = task.input<T>(2);
  const Range range = task.share(p.outer * p.channels * p.inner);
  for (int begin = range.begin; begin < range.end;) {
    const int row = begin / p.inner;
    const int end = (row + 1) * p.inner < range.end ? (row + 1) * p.inner : range.end;
    const int channel = row % p.channels;
    body(begin, end, task.input<float>(1)[channel],
         zero_points != nullptr ? zero_points[channel] : 0);
    begin = end;
  }
}

template <class T>
QUANTC_PORTABLE void quantize_linear(const QuantizeParams& p, const Task& task) {
  const auto* input = task.input<float>(0);
  T* output = task.output<T>();
  for_each_channel_run<T>(p, task, [=](int begin, int end, float scale, int zero_point) {
    for (int i = begin; i < end; ++i) output[i] = quantize_value<T>(input[i], scale, zero_point);
  });
}

template <class T>
QUANTC_PORTABLE void dequantize_linear(const QuantizeParams& p, const Task& task) {
  using Difference = std::conditional_t<sizeof(T) <= 2, int, int64_t>;
  const T* input = task.input<T>(0);
  auto* output = task.output<float>();
  for_each_channel_run<T>(p, task, [=](int begin, int end, float scale, int zero_point) {
    for (int i = begin; i < end; ++i) {
      output[i] = static_cast<float>(Difference{input[i]} - zero_point) * scale;
    }
  });
}

struct DynamicQuantization {
  float scale;
  uint8_t zero_point;
};

/// For values whose range holds 0.
QUANTC_PORTABLE inline DynamicQuantization dynamic_quantization(float low, float high) {
  const float scale = high == low ? 1.0F : (high - low) / 255;
  return {scale, quantize_value<uint8_t>(-low, scale, 0)};
}

}  // namespace QUANTC_KERNELS
