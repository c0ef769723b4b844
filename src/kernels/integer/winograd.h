#pragma once

#include <cmath>

#include "kernels/common/fitting.h"
#include "kernels/common/window.h"
#include "kernels/integer/bands.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/multiply.h"
#include "kernels/integer/packing.h"
#include "kernels/integer/winograd_transforms.h"

// 3x3 convolution at stride 1 with up to four times fewer multiplies and the very same sums. Its
// operands take 16 bits, so Isa here is a layer that widens.

namespace QUANTC_KERNELS {

/// The output is cut into square patches, and those into bands; a task is one band by some blocks
/// of channels. Each position in a transformed patch is a matrix product of its own.
///
///     scratch:  operands [position][patch][channel], then sums [patch][position][channel of block]
///     weights:  [block][position], then as multiply_tile() reads them
struct WinogradParams {
  Window window;
  EpilogueParams epilogue;
  int input_stride;
  int padded_channels;  ///< Of the input: whole vectors.
  int blocks;
  int tasks_per_band;
  int position_stride;  ///< In operands.
  int sums_stride;      ///< From patch to patch.
  int sums_offset;      ///< In bytes.
  // For fit() alone.
  int patch;  ///< Outputs along a side.
  int tile_rows;
  int width;        ///< Channels in a block.
  float band_size;  ///< The patches that a band should have.
};

constexpr int winograd_patches(const Window& w, int patch) {
  return w.batch * ceil_div(w.y.output, patch) * ceil_div(w.x.output, patch);
}

inline int winograd_bands(int patches, float band_size) {
  return even_bands(static_cast<int>(std::lrint(patches / double{band_size})), patches);
}

inline void fit(WinogradParams& p, Fitting& fitting) {
  const Window& w = p.window;
  const int positions = (p.patch + 2) * (p.patch + 2);
  const int patches = winograd_patches(w, p.patch);
  const int bands = winograd_bands(patches, p.band_size);
  const int64_t macs =
      int64_t{w.batch} * w.output_pixels() * p.epilogue.channels * w.channels * w.taps();
  // Tasks of one band on different threads each transform its input.
  constexpr int kEnoughBands = 16;
  p.tasks_per_band = bands >= kEnoughBands ? 1 : tasks_per_band(macs, bands, p.blocks);
  const int band_patches = ceil_div(patches, bands);
  // Odd numbers of cache lines spread what is read together over the cache sets.
  const auto odd_lines = [](int count, int per_line) {
    return (ceil_div(count, per_line) | 1) * per_line;
  };
  p.position_stride = odd_lines(band_patches * p.padded_channels, kCacheLine / 2);
  p.sums_stride = odd_lines(positions * p.width, kCacheLine / 4);
  p.sums_offset = positions * p.position_stride * 2;
  fitting.tasks = bands * p.tasks_per_band;
  fitting.most_split = most_split(macs, fitting.tasks, patches / (p.tile_rows - 1) / bands);
  fitting.scratch_bytes = p.sums_offset + sizeof(int32_t) * band_patches * p.sums_stride;
}

/// Where the patches of a batch lie.
template <class Form>
struct PatchGrid {
  struct Corner {
    int image;
    int y;
    int x;
  };
  const Window& window;

  constexpr int across() const { return ceil_div(window.x.output, Form::kOutputs); }
  constexpr int down() const { return ceil_div(window.y.output, Form::kOutputs); }
  constexpr int count() const { return window.batch * down() * across(); }
  constexpr Corner corner(int patch) const {
    return {patch / across() / down(), patch / across() % down() * Form::kOutputs,
            patch % across() * Form::kOutputs};
  }
};

/// Runs at set-up: stored transformed, the weights would be up to eight times as large. Each tap is
/// a segment, and scratch holds one packed block.
template <class Isa, class Form>
void winograd_weights(const PackingParams& p, const Task& task) {
  using Short = typename Isa::Short;
  constexpr int kSide = Form::kInputs;
  const ptrdiff_t plane = p.block_bytes() / p.segments;
  const Range blocks = task.share(p.blocks());
  for (int block = blocks.begin; block < blocks.end; ++block) {
    pack_block<2>(p, task.input<int8_t>(0), block, task.scratch_as<int8_t>());
    for (ptrdiff_t i = 0; i < plane; i += 2 * Isa::kLanes) {
      const int8_t* taps = task.scratch_as<int8_t>() + i;
      int16_t* positions = task.output<int16_t>() + block * kSide * kSide * plane + i;
      transform_square<3, kSide, Short>(
          [](const auto& from, auto& to) { Form::weights(from, to); },
          [&](int y, int x) {
            return reinterpret_cast<Short>(Isa::load_weights(taps + (y * 3 + x) * plane));
          },
          [&](int y, int x, Short value) { store(positions + (y * kSide + x) * plane, value); });
    }
  }
}

template <class Isa, class Form>
__attribute__((noinline, flatten)) void winograd_inputs(const WinogradParams& p, const Task& task,
                                                        Range patches) {
  using Short = typename Isa::Short;
  constexpr int kSide = Form::kInputs;
  const Window& w = p.window;
  const ptrdiff_t position_stride = p.position_stride;
  const int channels = p.padded_channels;
  for (int patch = patches.begin; patch < patches.end; ++patch) {
    const auto corner = PatchGrid<Form>{w}.corner(patch);
    const uint8_t* pixels[kSide][kSide];
    for (int i = 0; i < kSide; ++i) {
      for (int j = 0; j < kSide; ++j) {
        const int y = w.y.source(corner.y, i);
        const int x = w.x.source(corner.x, j);
        pixels[i][j] = w.y.inside(y) && w.x.inside(x)
                           ? task.input<uint8_t>(kData) +
                                 ((corner.image * w.y.input + y) * w.x.input + x) * p.input_stride
                           : task.input<uint8_t>(kPadding);
      }
    }
    int16_t* operands = task.scratch_as<int16_t>() + (patch - patches.begin) * channels;
    for (int c = 0; c < channels; c += 2 * Isa::kLanes) {
      transform_square<kSide, kSide, Short>(
          [](const auto& from, auto& to) { Form::inputs(from, to); },
          [&](int y, int x) { return Isa::load_widened(pixels[y][x] + c); },
          [&](int y, int x, Short value) {
            store(operands + (y * kSide + x) * position_stride + c, value);
          });
    }
  }
}

template <class Isa, int Rows, int Vectors>
__attribute__((noinline)) void winograd_tiles(const int16_t* operands, ptrdiff_t channels,
                                              const int16_t* weights, int32_t* results,
                                              ptrdiff_t result_stride, Range patches,
                                              Prefetcher<Isa>& shared_prefetcher) {
  Prefetcher<Isa> prefetcher = shared_prefetcher;
  for (ptrdiff_t first = patches.begin; first < patches.end; first += Rows) {
    typename Isa::Int sums[Rows][Vectors];
    const int16_t* rows[Rows];
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      rows[r] = operands + (first + r) * channels;
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = typename Isa::Int{};
    }
    multiply_tile<Isa>(sums, rows, 0, weights, static_cast<int>(channels / 4 * 2), prefetcher);
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v)
          store(results + (first + r) * result_stride + v * Isa::kLanes, sums[r][v]);
    }
  }
  shared_prefetcher = prefetcher;
}

template <class Tail, class Form, int Vectors>
__attribute__((noinline, flatten)) void winograd_outputs(const WinogradParams& p, const Task& task,
                                                         Range patches, ChannelBlock block) {
  using Isa = typename Tail::Isa;
  using Int = typename Isa::Int;
  using Wrapping = typename Isa::Wrapping;
  constexpr int kSide = Form::kInputs;
  const Window w = p.window;
  const Tail tail(p.epilogue, task);
  const auto* transformed = task.scratch_as<int32_t>(p.sums_offset);
  for (int patch = patches.begin; patch < patches.end; ++patch, transformed += p.sums_stride) {
    Int sums[Form::kOutputs][Form::kOutputs][Vectors];
    for (int v = 0; v < Vectors; ++v) {
      transform_square<kSide, Form::kOutputs, Wrapping>(
          [](const auto& from, auto& to) { Form::outputs(from, to); },
          [&](int y, int x) {
            return load<Wrapping>(transformed + ((y * kSide + x) * Vectors + v) * Isa::kLanes);
          },
          [&](int y, int x, Wrapping scaled) {
            sums[y][x][v] = Isa::wrapping_add(
                reinterpret_cast<Int>(scaled * Form::kOddFactorInverse) >> Form::kShift,
                tail.bias(block, v));
          });
    }
    const auto corner = PatchGrid<Form>{w}.corner(patch);
    for (int y = 0; y < Form::kOutputs && corner.y + y < w.y.output; ++y) {
      const int first = (corner.image * w.y.output + corner.y + y) * w.x.output + corner.x;
      tail.finish(sums[y], block, first, w.x.output - corner.x);
    }
  }
}

template <class Isa, class Tail, class Form, int Vectors>
void winograd(const WinogradParams& p, const Task& task) {
  constexpr int kPositions = Form::kInputs * Form::kInputs;
  constexpr int kWidth = Vectors * Isa::kLanes;
  const int band = task.index / p.tasks_per_band;
  const Range patches =
      part_of(PatchGrid<Form>{p.window}.count(), band, task.count / p.tasks_per_band);
  if (task.previous < 0 || task.previous / p.tasks_per_band != band)
    winograd_inputs<Isa, Form>(p, task, patches);
  const ptrdiff_t plane = ptrdiff_t{p.padded_channels} * kWidth;
  const Range blocks = part_of(p.blocks, task.index % p.tasks_per_band, p.tasks_per_band);
  for (int block = blocks.begin; block < blocks.end; ++block) {
    for (int position = 0; position < kPositions; ++position) {
      const int16_t* weights =
          task.input<int16_t>(kWeights) + (block * kPositions + position) * plane;
      const int16_t* operands = task.scratch_as<int16_t>() + position * p.position_stride;
      int32_t* sums = task.scratch_as<int32_t>(p.sums_offset) + position * kWidth;
      Prefetcher<Isa> prefetcher(weights + plane, kWidth * 4,
                                 ceil_div(patches.size(), Isa::kTile.rows));
      for_each_tile_height<Isa::kTile.rows>(patches.size(), [&](auto height, Range rows) {
        winograd_tiles<Isa, height(), Vectors>(operands, p.padded_channels, weights, sums,
                                               p.sums_stride, rows, prefetcher);
      });
    }
    winograd_outputs<Tail, Form, Vectors>(
        p, task, patches, {block * kWidth, block * kWidth, p.epilogue.channels - block * kWidth});
  }
}

}  // namespace QUANTC_KERNELS
