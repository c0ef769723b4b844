#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/common/window.h"
#include "kernels/generic/float_panel.h"

namespace QUANTC_KERNELS {

struct FloatConvParams {
  Window window;
  int filters;
  int groups;

  int depth() const { return window.channels / groups * window.taps(); }
  int panels_per_plane() const { return ceil_div(window.output_pixels(), kPanelColumns); }
  int panels() const { return window.batch * groups * panels_per_plane(); }
};

/// Writes the patches under `pixels` as the columns of a [channels x taps, kPanelColumns] panel.
inline void gather_patches(const Window& w, const float* planes, int channels, Range pixels,
                           float* panel) {
  for (int tap = 0; tap < w.taps(); ++tap) {
    int offsets[kPanelColumns];
    for (int column = 0; column < kPanelColumns; ++column) {
      const int pixel = pixels.begin + column;
      const int y = w.y.source(pixel / w.x.output, tap / w.x.kernel);
      const int x = w.x.source(pixel % w.x.output, tap % w.x.kernel);
      offsets[column] =
          pixel < pixels.end && w.y.inside(y) && w.x.inside(x) ? y * w.x.input + x : -1;
    }
    for (int channel = 0; channel < channels; ++channel) {
      const float* plane = planes + channel * w.input_pixels();
      float* row = panel + ptrdiff_t{channel * w.taps() + tap} * kPanelColumns;
      for (int column = 0; column < kPanelColumns; ++column) {
        row[column] = offsets[column] < 0 ? 0.0F : plane[offsets[column]];
      }
    }
  }
}

/// NCHW input, OIHW weights and an optional bias. Scratch holds one panel.
inline void float_conv(const FloatConvParams& p, const Task& task) {
  const Window& w = p.window;
  const int channels = w.channels / p.groups;
  const int filters = p.filters / p.groups;
  const auto* bias = task.input<float>(2);
  auto* panel = task.scratch_as<float>();
  const Range panels = task.share(p.panels());
  for (int index = panels.begin; index < panels.end; ++index) {
    const int image_group = index / p.panels_per_plane();
    const int first_filter = image_group % p.groups * filters;
    const int first = index % p.panels_per_plane() * kPanelColumns;
    const Range pixels{first, std::min(first + kPanelColumns, w.output_pixels())};
    gather_patches(w, task.input<float>(0) + image_group * channels * w.input_pixels(), channels,
                   pixels, panel);
    float* output = task.output<float>() + image_group * filters * w.output_pixels() + first;
    const MatrixView weights{task.input<float>(1) + first_filter * p.depth(), p.depth(), 1};
    multiply_panel(weights, filters, panel, p.depth(), [&](int filter, const float* sums) {
      const float offset = bias != nullptr ? bias[first_filter + filter] : 0.0F;
      for (int i = 0; i < pixels.size(); ++i)
        output[filter * w.output_pixels() + i] = sums[i] + offset;
    });
  }
}

}  // namespace QUANTC_KERNELS
