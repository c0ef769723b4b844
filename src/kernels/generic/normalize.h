#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/moments.h"
#include "kernels/common/task.h"
#include "kernels/generic/lines.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct LayerNormParams {
  int rows;
  int width;
  Strides scale;  ///< Both have the input's extents.
  Strides bias;
  float epsilon;
  int outputs;  ///< The second and third are each row's mean and inverse deviation.
};

inline void float_layer_norm(const LayerNormParams& p, const Task& task) {
  constexpr float kNoBias = 0;
  const auto* input = task.input<float>(0);
  const float* biases = task.input<float>(2) != nullptr ? task.input<float>(2) : &kNoBias;
  auto* output = task.output<float>();
  const int scale_stride = p.scale.row_stride();
  const int bias_stride = p.bias.row_stride();
  const Range rows = task.share(p.rows);
  Standardizer standards[Standardizer::kRowsAtOnce];
  for (int row = rows.begin; row < rows.end; ++row) {
    const Range span{row * p.width, (row + 1) * p.width};
    const int turn = (row - rows.begin) % Standardizer::kRowsAtOnce;
    if (turn == 0)
      Standardizer::of_rows(input + span.begin, std::min(Standardizer::kRowsAtOnce, rows.end - row),
                            p.width, p.epsilon, standards);
    const float mean = standards[turn].mean;
    const float factor = standards[turn].factor;
    for_each_run(p.scale, span, [&](int index, int length) {
      const float* scale = task.input<float>(1) + p.scale.offset(index);
      const float* bias = biases + p.bias.offset(index);
      for (int i = 0; i < length; ++i)
        output[index + i] =
            (input[index + i] - mean) * factor * scale[i * scale_stride] + bias[i * bias_stride];
    });
    if (p.outputs > 1) task.output<float>(1)[row] = mean;
    if (p.outputs > 2) task.output<float>(2)[row] = factor;
  }
}

struct LocalResponseParams {
  Lines channels;
  int size;
  float alpha;
  float beta;
  float bias;
};

QUANTC_PORTABLE inline void local_response_norm(const LocalResponseParams& p, const Task& task) {
  const auto [images, channels, pixels] = p.channels;
  const float weight = p.alpha / static_cast<float>(p.size);
  const Range planes = task.share(images * channels);
  for (int plane = planes.begin; plane < planes.end; ++plane) {
    const int channel = plane % channels;
    const int before = std::min(channel, (p.size - 1) / 2);
    const int after = std::min(channels - 1 - channel, p.size / 2);
    const float* input = task.input<float>(0) + plane * pixels;
    float* output = task.output<float>() + plane * pixels;
    for (int i = 0; i < pixels; ++i) {
      float squares = 0;
      for (int j = -before; j <= after; ++j)
        squares += input[j * pixels + i] * input[j * pixels + i];
      output[i] = input[i] / std::pow(p.bias + weight * squares, p.beta);
    }
  }
}

}  // namespace QUANTC_KERNELS
