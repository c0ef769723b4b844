#pragma once

#include "kernels/integer/epilogue.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

/// A convolution with one filter per channel, so lanes are channels. A task is one band of output
/// rows by some blocks of channels. Each block's input is staged with two neighbouring taps in a
/// lane, so that one dot_pairs() does both.
///
///     scratch:  [row][column][channel of block][2]
///     weights:  [block][pair of taps][channel of block][2]
struct DepthwiseParams {
  Window window;
  EpilogueParams epilogue;
  int input_step;
  int pairs;
  int columns;         ///< Staged, in each row.
  int column_spacing;  ///< In input pixels; a stride leaves some unread.
  int bands;           ///< In each image.
  int tasks_per_band;
};

inline constexpr int kDepthwisePixels = 4;

/// Where each pixel of a band has its window, padded to whole tiles, and where each pair lies in a
/// window; both in lanes.
enum DepthwiseTable { kWindowOffsets = kFirstTable, kPairOffsets };

template <class Isa, int Vectors>
void stage_pairs(const DepthwiseParams& p, Pixels image, Range rows, const uint8_t* padding,
                 int32_t* staged) {
  const WindowAxis x = p.window.x;
  const int columns = p.columns;
  const int spacing = p.column_spacing;
  const auto stage = [&](const uint8_t* first, const uint8_t* second)
      __attribute__((always_inline)) {
    QUANTC_UNROLL for (int v = 0; v < Vectors; ++v, staged += Isa::kLanes) {
      const int lane = v * Isa::kLanes;
      store(staged, Isa::load_bytes(first + lane) | Isa::load_bytes(second + lane) << 16);
    }
  };
  for (int i = 0; i < p.window.y.extent(rows.size()); ++i) {
    const int y = p.window.y.source(rows.begin, 0) + i;
    const int width = p.window.y.inside(y) ? x.input : 0;
    const auto at = [&](int source) {
      return source >= 0 && source < width ? image[y * x.input + source] : padding;
    };
    int source = -x.pad_begin;
    const int end = source + columns * spacing;
    for (; source < std::min(end, 0); source += spacing) stage(padding, at(source + x.dilation));
    for (; source < std::min(end, width - x.dilation); source += spacing) {
      const uint8_t* first = image[y * x.input + source];
      stage(first, first + x.dilation * image.step);
    }
    for (; source < end; source += spacing) stage(at(source), padding);
  }
}

template <class Tail, int Vectors>
__attribute__((noinline)) void depthwise_block(const DepthwiseParams& p, const Task& task,
                                               Range pixels, ChannelBlock block) {
  using Isa = typename Tail::Isa;
  using Int = typename Isa::Int;
  const Tail tail(p.epilogue, task);
  const int pairs = p.pairs;
  const auto* staged = task.scratch_as<int32_t>();
  const int* window_offsets = task.input<int>(kWindowOffsets);
  const int* pair_offsets = task.input<int>(kPairOffsets);
  const int32_t* block_weights = task.input<int32_t>(kWeights) + block.term * pairs;
  for (int pixel = pixels.begin; pixel < pixels.end; pixel += kDepthwisePixels) {
    Int sums[kDepthwisePixels][Vectors];
    const int32_t* windows[kDepthwisePixels];
    QUANTC_UNROLL for (int r = 0; r < kDepthwisePixels; ++r) {
      windows[r] = staged + *window_offsets++;
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = tail.bias(block, v);
    }
    const int32_t* weights = block_weights;
    for (int pair = 0; pair < pairs; ++pair) {
      const ptrdiff_t offset = pair_offsets[pair];
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v, weights += Isa::kLanes) {
        const auto factors = load<Int>(weights);
        QUANTC_UNROLL for (int r = 0; r < kDepthwisePixels; ++r) {
          sums[r][v] =
              Isa::dot_pairs(sums[r][v], load<Int>(windows[r] + offset + v * Isa::kLanes), factors);
        }
      }
    }
    QUANTC_UNROLL for (int r = 0; r < kDepthwisePixels; ++r) {
      if (pixel + r < pixels.end) tail.finish(sums[r], block, pixel + r);
    }
  }
}

template <class Tail, int Vectors>
void depthwise(const DepthwiseParams& p, const Task& task) {
  using Isa = typename Tail::Isa;
  constexpr int kWidth = Vectors * Isa::kLanes;
  const Window& w = p.window;
  const int band = task.index / p.tasks_per_band;
  const int image = band / p.bands;
  const Range rows = part_of(w.y.output, band % p.bands, p.bands);
  const int first = image * w.output_pixels();
  const Range blocks =
      part_of(ceil_div(w.channels, kWidth), task.index % p.tasks_per_band, p.tasks_per_band);
  for (int channel = blocks.begin * kWidth; channel < blocks.end * kWidth; channel += kWidth) {
    const Pixels input{task.input<uint8_t>(kData) + channel, p.input_step};
    stage_pairs<Isa, Vectors>(p, input.from(image * w.input_pixels()), rows,
                              task.input<uint8_t>(kPadding), task.scratch_as<int32_t>());
    depthwise_block<Tail, Vectors>(p, task,
                                   {first + rows.begin * w.x.output, first + rows.end * w.x.output},
                                   {channel, channel, w.channels - channel});
  }
}

}  // namespace QUANTC_KERNELS
