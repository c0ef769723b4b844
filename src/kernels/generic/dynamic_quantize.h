#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/common/window.h"
#include "kernels/generic/matmul.h"
#include "kernels/generic/quantize.h"

namespace QUANTC_KERNELS {

struct DynamicQuantizeParams {
  int count;
  int outputs;  ///< The second and third are the scale and the zero point.
};

/// One task, since every element waits for the range of all.
inline void dynamic_quantize_linear(const DynamicQuantizeParams& p, const Task& task) {
  const auto* input = task.input<float>(0);
  const int count = p.count;
  float low = 0;
  float high = 0;
  for (int i = 0; i < count; ++i) {
    low = input[i] < low ? input[i] : low;
    high = input[i] > high ? input[i] : high;
  }
  const auto [scale, zero_point] = dynamic_quantization(low, high);
  auto* output = task.output<uint8_t>();
  for (int i = 0; i < count; ++i) output[i] = quantize_value<uint8_t>(input[i], scale, zero_point);
  if (p.outputs > 1) *task.output<float>(1) = scale;
  if (p.outputs > 2) *task.output<uint8_t>(2) = zero_point;
}

/// How to read an 8-bit operand of either sign, less its zero points, with one kernel.
struct QuantizedOperand {
  int flip;  ///< 128 for int8: that adds 128 to quantized values and zero points alike.
  int zero_point_stride;  ///< 0 if there is one for all.

  int q(uint8_t stored) const { return stored ^ flip; }
  int zero_point(const uint8_t* stored, int position) const {
    return stored != nullptr ? q(stored[position * zero_point_stride]) : flip;
  }
};

struct MatMulIntegerParams {
  MatMulParams product;
  QuantizedOperand a;  ///< Its zero points go by row,
  QuantizedOperand b;  ///< and these by column.
};

/// Sums are unsigned, so that overflow wraps.
inline void matmul_integer(const MatMulIntegerParams& params, const Task& task) {
  const MatMulParams& p = params.product;
  const QuantizedOperand b_coding = params.b;
  const int columns = p.columns;
  const Range rows = task.share(p.a_batch.count() * p.rows);
  for (int row = rows.begin; row < rows.end; ++row) {
    const uint8_t* a =
        task.input<uint8_t>(0) + p.a_batch.offset(row / p.rows) + row % p.rows * p.depth;
    const uint8_t* b = task.input<uint8_t>(1) + p.b_batch.offset(row / p.rows);
    const int a_zero = params.a.zero_point(task.input<uint8_t>(2), row % p.rows);
    uint32_t* __restrict sums = task.output<uint32_t>() + row * columns;
    std::fill_n(sums, columns, 0);
    uint32_t a_total = 0;
    for (int k = 0; k < p.depth; ++k, b += columns) {
      const auto factor = static_cast<int16_t>(params.a.q(a[k]) - a_zero);
      a_total += factor;
      for (int j = 0; j < columns; ++j) sums[j] += factor * static_cast<int16_t>(b_coding.q(b[j]));
    }
    for (int j = 0; j < columns; ++j)
      sums[j] -= a_total * b_coding.zero_point(task.input<uint8_t>(3), j);
  }
}

struct ConvIntegerParams {
  Window window;
  int filters;
  int groups;
  QuantizedOperand data;
  QuantizedOperand weights;  ///< Its zero points go by filter.
};

/// Adds one tap's products over one input plane.
inline void add_tap_products(const ConvIntegerParams& p, const uint8_t* input, int input_zero,
                             int tap, int weight, uint32_t* __restrict sums) {
  const WindowAxis across = p.window.x;
  const QuantizedOperand coding = p.data;
  const int first = across.source(0, tap % across.kernel);
  const int begin = first >= 0 ? 0 : ceil_div(-first, across.stride);
  const int end = first >= across.input
                      ? 0
                      : std::min(across.output, ceil_div(across.input - first, across.stride));
  for (int y = 0; y < p.window.y.output; ++y, sums += across.output) {
    const int source = p.window.y.source(y, tap / across.kernel);
    if (!p.window.y.inside(source)) continue;
    const uint8_t* row = input + source * across.input;
    for (int x = begin; x < end; ++x)
      sums[x] += weight * (coding.q(row[first + x * across.stride]) - input_zero);
  }
}

inline void conv_integer(const ConvIntegerParams& p, const Task& task) {
  const Window& w = p.window;
  const int channels = w.channels / p.groups;
  const int input_zero = p.data.zero_point(task.input<uint8_t>(2), 0);
  const Range planes = task.share(w.batch * p.filters);
  for (int plane = planes.begin; plane < planes.end; ++plane) {
    const int filter = plane % p.filters;
    const int weight_zero = p.weights.zero_point(task.input<uint8_t>(3), filter);
    const uint8_t* weights = task.input<uint8_t>(1) + filter * channels * w.taps();
    const uint8_t* input =
        task.input<uint8_t>(0) + plane / (p.filters / p.groups) * channels * w.input_pixels();
    uint32_t* sums = task.output<uint32_t>() + plane * w.output_pixels();
    std::fill_n(sums, w.output_pixels(), 0);
    for (int i = 0; i < channels * w.taps(); ++i) {
      add_tap_products(p, input + i / w.taps() * w.input_pixels(), input_zero, i % w.taps(),
                       p.weights.q(weights[i]) - weight_zero, sums);
    }
  }
}

}  // namespace QUANTC_KERNELS
