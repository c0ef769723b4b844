#pragma once

#include "kernels/common/fitting.h"
#include "kernels/integer/bands.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

inline constexpr int kDepthwisePixels = 4;

/// A convolution with one filter per channel, so lanes are channels. A task is one band of output
/// rows by some blocks of channels. Each block's input is staged with `depth` neighbouring taps in
/// a lane, so that one dot() does that whole group.
///
///     scratch:  [row][column][channel of block][depth]
///     weights:  [block][group of taps][channel of block][depth], as wide as the operands
struct DepthwiseParams {
  Window window;
  EpilogueParams epilogue;
  int input_stride;
  int tap_groups;
  int columns;         ///< Staged, in each row.
  int column_spacing;  ///< In input pixels; a stride leaves some unread.
  int bands;           ///< In each image.
  int tasks_per_band;
  // For fit() alone.
  int width;          ///< Channels in a block.
  int depth;          ///< Taps in a group.
  int staging_lanes;  ///< That the first-level cache has room for.
  float band;         ///< The size of a band against the usual one.
};

inline void fit(DepthwiseParams& p, Fitting& fitting) {
  const Window& w = p.window;
  const int groups_per_row = ceil_div(w.x.kernel, p.depth);
  const int pixel_columns = w.x.stride / p.column_spacing;
  const int group_columns = p.depth * w.x.dilation / p.column_spacing;
  p.columns = (w.x.output - 1) * pixel_columns + (groups_per_row - 1) * group_columns + 1;

  // A block's staged rows should stay in the first-level cache, but neighbouring bands stage the
  // rows between them twice, so a band should not be low either.
  constexpr int kLeastBandRows = 4;
  const int row_lanes = p.columns * p.width;
  const int most_rows = (p.staging_lanes / row_lanes - w.y.extent(1)) / w.y.stride + 1;
  const auto rows =
      static_cast<int>(p.band * static_cast<float>(std::max(most_rows, kLeastBandRows)));
  p.bands = even_bands(ceil_div(w.y.output, rows), w.y.output);
  const int64_t macs = int64_t{w.batch} * w.output_pixels() * w.channels * w.taps();
  p.tasks_per_band = tasks_per_band(macs * 8, w.batch * p.bands, ceil_div(w.channels, p.width));
  const int band_rows = ceil_div(w.y.output, p.bands);
  fitting.tasks = w.batch * p.bands * p.tasks_per_band;
  fitting.scratch_bytes = sizeof(int32_t) * w.y.extent(band_rows) * row_lanes;

  const std::span<int32_t> windows =
      fitting.add_table(round_up(band_rows * w.x.output, kDepthwisePixels));
  const std::span<int32_t> offsets = fitting.add_table(p.tap_groups);
  if (fitting.failed()) return;
  for (int y = 0; y < band_rows; ++y) {
    for (int x = 0; x < w.x.output; ++x)
      windows[y * w.x.output + x] = y * w.y.stride * row_lanes + x * pixel_columns * p.width;
  }
  for (int i = 0; i < p.tap_groups; ++i) {
    offsets[i] = i / groups_per_row % w.y.kernel * w.y.dilation * row_lanes +
                 i % groups_per_row * group_columns * p.width;
  }
}

/// Where each pixel of a band has its window, padded to whole tiles, and where each group lies in
/// a window; both in lanes.
enum DepthwiseTable { kWindowOffsets = kFirstTable, kGroupOffsets };

/// Each column is the one before it with `Fresh` taps slid in: all, unless the columns overlap.
template <class Isa, int Vectors, int Fresh>
__attribute__((noinline)) void stage_taps(const DepthwiseParams& p, Pixels image, Range rows,
                                          const uint8_t* padding, int32_t* staged) {
  constexpr int kKept = Isa::kTile.depth - Fresh;
  const WindowAxis x = p.window.x;
  const int spacing = p.column_spacing;
  const int start = kKept * x.dilation - x.pad_begin;
  const int end = start + p.columns * spacing;
  const ptrdiff_t tap_stride = ptrdiff_t{x.dilation} * image.stride;
  for (int i = 0; i < p.window.y.extent(rows.size()); ++i) {
    const int y = p.window.y.source(rows.begin, 0) + i;
    const int width = p.window.y.inside(y) ? x.input : 0;
    const Pixels row = image.from(width > 0 ? y * width : 0);
    typename Isa::Int taps[Vectors] = {};
    const auto slide = [&](const uint8_t* pixel) __attribute__((always_inline)) {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) taps[v] =
          Isa::slide(taps[v], pixel + v * Isa::kLanes);
    };
    const auto slide_checked = [&](int source, int count) __attribute__((always_inline)) {
      for (; count > 0; --count, source += x.dilation)
        slide(source >= 0 && source < width ? row[source] : padding);
    };
    const auto emit = [&]() __attribute__((always_inline)) {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v, staged += Isa::kLanes)
          store(staged, Isa::as_operands(taps[v]));
    };
    slide_checked(-x.pad_begin, kKept);
    int source = start;
    for (; source < std::min(end, 0); source += spacing, emit()) slide_checked(source, Fresh);
    for (const int inside = std::min(end, width - (Fresh - 1) * x.dilation); source < inside;
         source += spacing, emit()) {
      QUANTC_UNROLL for (int tap = 0; tap < Fresh; ++tap) slide(row[source] + tap * tap_stride);
    }
    for (; source < end; source += spacing, emit()) slide_checked(source, Fresh);
  }
}

template <class Isa, class Tail, int Vectors>
__attribute__((noinline)) void depthwise_block(const DepthwiseParams& p, const Task& task,
                                               Range pixels, ChannelBlock block) {
  using Int = typename Isa::Int;
  const Tail tail(p.epilogue, task);
  const int groups = p.tap_groups;
  const auto* staged = task.scratch_as<int32_t>();
  const int* window_offsets = task.input<int>(kWindowOffsets);
  const int* group_offsets = task.input<int>(kGroupOffsets);
  const int32_t* block_weights = task.input<int32_t>(kWeights) + block.term * groups;
  for (ptrdiff_t pixel = pixels.begin; pixel < pixels.end; pixel += kDepthwisePixels) {
    Int sums[kDepthwisePixels][Vectors];
    const int32_t* windows[kDepthwisePixels];
    QUANTC_UNROLL for (int r = 0; r < kDepthwisePixels; ++r) {
      windows[r] = staged + *window_offsets++;
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = tail.bias(block, v);
    }
    const int32_t* weights = block_weights;
    for (int group = 0; group < groups; ++group) {
      const ptrdiff_t offset = group_offsets[group];
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v, weights += Isa::kLanes) {
        const auto factors = load<Int>(weights);
        QUANTC_UNROLL for (int r = 0; r < kDepthwisePixels; ++r) {
          sums[r][v] =
              Isa::dot(sums[r][v], load<Int>(windows[r] + offset + v * Isa::kLanes), factors);
        }
      }
    }
    tail.finish(sums, block, pixel, pixels.end - pixel);
  }
}

template <class Isa, class Tail, int Vectors, int Fresh>
void depthwise(const DepthwiseParams& p, const Task& task) {
  constexpr int kWidth = Vectors * Isa::kLanes;
  const Window& w = p.window;
  const int band = task.index / p.tasks_per_band;
  const int image = band / p.bands;
  const Range rows = part_of(w.y.output, band % p.bands, p.bands);
  const int first = image * w.output_pixels();
  const Range blocks =
      part_of(ceil_div(w.channels, kWidth), task.index % p.tasks_per_band, p.tasks_per_band);
  for (int channel = blocks.begin * kWidth; channel < blocks.end * kWidth; channel += kWidth) {
    Tail(p.epilogue, task).prefetch_terms(channel, kWidth);
    const int32_t* weights = task.input<int32_t>(kWeights) + channel * p.tap_groups;
    for (int i = 0; i < kWidth * p.tap_groups; i += kCacheLine / sizeof(int32_t))
      __builtin_prefetch(weights + i);
    const Pixels input{task.input<uint8_t>(kData) + channel, p.input_stride};
    stage_taps<Isa, Vectors, Fresh>(p, input.from(image * w.input_pixels()), rows,
                                    task.input<uint8_t>(kPadding), task.scratch_as<int32_t>());
    depthwise_block<Isa, Tail, Vectors>(
        p, task, {first + rows.begin * w.x.output, first + rows.end * w.x.output},
        {channel, channel, w.channels - channel});
  }
}

}  // namespace QUANTC_KERNELS
