#pragma once

#include "kernels/generic/conv.h"

// A float convolution with one filter for each channel. Each plane is padded and dealt out by the
// stride into phases, in which a tap is one offset for all outputs, so vectors run across rows.

namespace QUANTC_KERNELS {

/// Outputs in flight. Scratch holds so many floats more, after the phases and after the sums.
inline constexpr int kDepthwiseAbreast = 64;

struct PhasedAxis {
  WindowAxis axis;
  int phases = std::min(axis.stride, axis.extent(1));
  int length = axis.output + (axis.extent(1) - 1) / axis.stride;  ///< Of each phase.

  int source(int phase, int position) const { return axis.source(position, 0) + phase; }
  /// The positions of a phase that are no padding.
  Range inside(int phase) const {
    const int start = source(phase, 0);
    const int end = std::min(length, ceil_div(std::max(axis.input - start, 0), axis.stride));
    return {std::min(end, ceil_div(std::max(-start, 0), axis.stride)), end};
  }
  ptrdiff_t offset(int tap, ptrdiff_t phase_step, ptrdiff_t step) const {
    return tap * axis.dilation % axis.stride * phase_step +
           tap * axis.dilation / axis.stride * step;
  }
};

/// Leaves the padding as it is.
inline void deal_out(const PhasedAxis& y, const PhasedAxis& x, const float* plane, float* phases) {
  for (int phase = 0; phase < y.phases * x.phases; ++phase, phases += y.length * x.length) {
    const Range rows = y.inside(phase / x.phases);
    const Range columns = x.inside(phase % x.phases);
    const auto copy = [&](int stride) {
      for (int row = rows.begin; row < rows.end; ++row) {
        const int start =
            y.source(phase / x.phases, row) * x.axis.input + x.source(phase % x.phases, 0);
        float* __restrict to = phases + row * x.length;
        for (int i = columns.begin; i < columns.end; ++i) to[i] = plane[start + i * stride];
      }
    };
    // A stride that the compiler knows lets it use vectors.
    if (x.axis.stride == 1) {
      copy(1);
    } else if (x.axis.stride == 2) {
      copy(2);
    } else {
      copy(x.axis.stride);
    }
  }
}

/// Scratch holds each tap's offset, the phases, and the sums in rows as long as theirs.
inline void float_depthwise(const FloatConvParams& p, const Task& task) {
  constexpr int kLanes = QUANTC_FLOAT_LANES;
  constexpr int kVectors = 4;
  static_assert(kVectors * kLanes <= kDepthwiseAbreast);
  using Floats = Vector<float, kLanes>;
  const Window w = p.window;
  const PhasedAxis y{w.y};
  const PhasedAxis x{w.x};
  const ptrdiff_t phase_size = ptrdiff_t{y.length} * x.length;
  auto* offsets = task.scratch_as<ptrdiff_t>();
  auto* phases = task.scratch_as<float>(w.taps() * sizeof *offsets);
  float* sums = std::fill_n(phases, phase_size * y.phases * x.phases + kDepthwiseAbreast, 0.0F);
  for (int tap = 0; tap < w.taps(); ++tap)
    offsets[tap] = y.offset(tap / w.x.kernel, x.phases * phase_size, x.length) +
                   x.offset(tap % w.x.kernel, phase_size, 1);
  const auto* bias = task.input<float>(2);
  const Range planes = task.share(w.batch * w.channels);
  for (int plane = planes.begin; plane < planes.end; ++plane) {
    deal_out(y, x, task.input<float>(0) + plane * w.input_pixels(), phases);
    const float* weights = task.input<float>(1) + plane % w.channels * w.taps();
    const auto start = splat<Floats>(bias != nullptr ? bias[plane % w.channels] : 0.0F);
    for (int i = 0; i < (w.y.output - 1) * x.length + w.x.output; i += kVectors * kLanes) {
      Floats own[kVectors] = {start, start, start, start};
      for (int tap = 0; tap < w.taps(); ++tap) {
        QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) own[v] +=
            load<Floats>(phases + offsets[tap] + i + v * kLanes) * weights[tap];
      }
      QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) store(sums + i + v * kLanes, own[v]);
    }
    float* output = task.output<float>() + plane * w.output_pixels();
    for (int row = 0; row < w.y.output; ++row)
      std::copy_n(sums + row * x.length, w.x.output, output + row * w.x.output);
  }
}

}  // namespace QUANTC_KERNELS
