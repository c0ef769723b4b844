#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/common/window.h"
#include "kernels/generic/float_panel.h"

namespace QUANTC_KERNELS {

struct FloatConvTransposeParams {
  /// A task owns the output planes of whole blocks of this many filters, so no two meet.
  static constexpr int kBlock = 8;

  Window window;  ///< An axis's source() is the output position that an input and a tap add into.
  int filters;
  int groups;

  int blocks_per_group() const { return ceil_div(filters / groups, kBlock); }
  int blocks() const { return window.batch * groups * blocks_per_group(); }
};

/// Adds what `pixels` of the input contribute to the planes of `filters` filters.
inline void scatter_products(const Window& w, const float* input, int channels, Range pixels,
                             MatrixView weights, int filters, float* panel, float* output) {
  for (int channel = 0; channel < channels; ++channel) {
    const float* plane = input + channel * w.input_pixels() + pixels.begin;
    for (int i = 0; i < kPanelColumns; ++i)
      panel[channel * kPanelColumns + i] = i < pixels.size() ? plane[i] : 0.0F;
  }
  int rows[kPanelColumns];
  int columns[kPanelColumns];
  for (int i = 0; i < pixels.size(); ++i) {
    rows[i] = (pixels.begin + i) / w.x.input;
    columns[i] = (pixels.begin + i) % w.x.input;
  }
  multiply_panel(weights, filters * w.taps(), panel, channels, [&](int row, const float* sums) {
    float* plane = output + row / w.taps() * w.output_pixels();
    const int tap_y = row % w.taps() / w.x.kernel;
    const int tap_x = row % w.x.kernel;
    for (int i = 0; i < pixels.size(); ++i) {
      const int y = w.y.source(rows[i], tap_y);
      const int x = w.x.source(columns[i], tap_x);
      if (y >= 0 && y < w.y.output && x >= 0 && x < w.x.output)
        plane[y * w.x.output + x] += sums[i];
    }
  });
}

/// NCHW input, IOHW weights and an optional bias. Scratch holds a panel of one group's channels.
inline void float_conv_transpose(const FloatConvTransposeParams& p, const Task& task) {
  constexpr int kBlock = FloatConvTransposeParams::kBlock;
  const Window& w = p.window;
  const int channels = w.channels / p.groups;
  const int filters = p.filters / p.groups;
  const auto* bias = task.input<float>(2);
  const Range blocks = task.share(p.blocks());
  for (int block = blocks.begin; block < blocks.end; ++block) {
    const int image_group = block / p.blocks_per_group();
    const int group = image_group % p.groups;
    const int first = block % p.blocks_per_group() * kBlock;
    const int count = std::min(kBlock, filters - first);
    float* output = task.output<float>() + (image_group * filters + first) * w.output_pixels();
    for (int i = 0; i < count; ++i) {
      std::fill_n(output + i * w.output_pixels(), w.output_pixels(),
                  bias != nullptr ? bias[group * filters + first + i] : 0.0F);
    }
    const float* input = task.input<float>(0) + image_group * channels * w.input_pixels();
    const MatrixView weights{task.input<float>(1) + (group * channels * filters + first) * w.taps(),
                             1, filters * w.taps()};
    for (int pixel = 0; pixel < w.input_pixels(); pixel += kPanelColumns) {
      scatter_products(w, input, channels,
                       {pixel, std::min(pixel + kPanelColumns, w.input_pixels())}, weights, count,
                       task.scratch_as<float>(), output);
    }
  }
}

}  // namespace QUANTC_KERNELS
