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

/// Writes the patches from `first_pixel` on as the columns of a [channels x taps, kPanelColumns]
/// panel.
inline void gather_patches(const Window& w, const float* planes, int channels, int first_pixel,
                           float* panel) {
  constexpr int kLanes = QUANTC_FLOAT_LANES;
  using Floats = Vector<float, kLanes>;
  using Ints = Vector<int32_t, kLanes>;
  const int plane_size = w.input_pixels();
  const ptrdiff_t row_stride = ptrdiff_t{w.taps()} * kPanelColumns;
  for (int first = 0; first < kPanelColumns; first += kLanes) {
    Ints ys;
    Ints xs;
    for (int i = 0; i < kLanes; ++i) {
      ys[i] = w.y.source((first_pixel + first + i) / w.x.output, 0);
      xs[i] = w.x.source((first_pixel + first + i) % w.x.output, 0);
    }
    const Ints corners = ys * w.x.input + xs;
    bool adjoin = true;
    for (int i = 1; i < kLanes; ++i) adjoin = adjoin && corners[i] == corners[0] + i;
    for (int tap = 0; tap < w.taps(); ++tap) {
      const int down = tap / w.x.kernel * w.y.dilation;
      const int across = tap % w.x.kernel * w.x.dilation;
      const Ints inside = (ys + down >= 0) & (ys + down < w.y.input) & (xs + across >= 0) &
                          (xs + across < w.x.input);
      const Ints offsets = corners + (down * w.x.input + across);
      const bool is_one_load = adjoin && offsets[0] >= 0 && offsets[0] + kLanes <= plane_size;
      const Ints safe = offsets & inside;
      const float* plane = planes;
      float* row = panel + ptrdiff_t{tap} * kPanelColumns + first;
      for (int channel = 0; channel < channels; ++channel, plane += plane_size, row += row_stride) {
        Floats values;
        if (is_one_load) {
          values = load<Floats>(plane + offsets[0]);
        } else {
          QUANTC_UNROLL for (int i = 0; i < kLanes; ++i) values[i] = plane[safe[i]];
        }
        store(row, reinterpret_cast<Ints>(values) & inside);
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
                   first, panel);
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
