#pragma once

#include "kernels/common/window.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/multiply.h"
#include "kernels/integer/winograd_transforms.h"

// 3x3 convolution at stride 1 with up to four times fewer multiplies and the very same sums. It
// pays where operands are widened to 16 bits anyway.

namespace QUANTC_KERNELS {

/// The output is cut into square patches, and those into bands; a task is one band by some blocks
/// of channels. Each position in a transformed patch is a matrix product of its own.
///
///     scratch:  operands [position][patch][channel], then sums [patch][position][channel of block]
///     weights:  [block][position], then as multiply_tile() reads them
struct WinogradParams {
  Window window;
  EpilogueParams epilogue;
  int input_step;
  int padded_channels;  ///< Of the input: whole vectors.
  int blocks;
  int bands;
  int tasks_per_band;
  int position_step;  ///< In operands.
  int sums_offset;    ///< In bytes.
};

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

/// Runs once, when the library is first used: stored transformed, the weights would be up to eight
/// times as large. The input is packed as for a direct convolution with a segment per tap.
template <class Isa, class Form>
void winograd_weights(const WinogradParams& p, const Task& task) {
  using Short = typename Isa::Short;
  constexpr int kSide = Form::kInputs;
  const ptrdiff_t plane = ptrdiff_t{p.padded_channels} * Isa::kTile.vectors * Isa::kLanes;
  const Range blocks = task.share(p.blocks);
  for (int block = blocks.begin; block < blocks.end; ++block) {
    for (ptrdiff_t i = 0; i < plane; i += 2 * Isa::kLanes) {
      const int8_t* taps = task.input<int8_t>(0) + block * 9 * plane + i;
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
  const ptrdiff_t position_step = p.position_step;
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
                                 ((corner.image * w.y.input + y) * w.x.input + x) * p.input_step
                           : task.input<uint8_t>(kPadding);
      }
    }
    int16_t* operands = task.scratch_as<int16_t>() + (patch - patches.begin) * channels;
    for (int c = 0; c < channels; c += 2 * Isa::kLanes) {
      transform_square<kSide, kSide, Short>(
          [](const auto& from, auto& to) { Form::inputs(from, to); },
          [&](int y, int x) { return Isa::load_widened(pixels[y][x] + c); },
          [&](int y, int x, Short value) {
            store(operands + (y * kSide + x) * position_step + c, value);
          });
    }
  }
}

template <class Isa, int Positions, int Rows>
__attribute__((noinline)) void winograd_tile(const int16_t* operands, int channels,
                                             const int16_t* weights, int32_t* results,
                                             Prefetcher& shared_prefetcher) {
  constexpr int kVectors = Isa::kTile.vectors;
  typename Isa::Int sums[Rows][kVectors] = {};
  const int16_t* rows[Rows];
  QUANTC_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = operands + r * channels;
  Prefetcher prefetcher = shared_prefetcher;
  multiply_tile<Isa>(sums, rows, 0, weights, channels / 2, prefetcher);
  shared_prefetcher = prefetcher;
  QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
    QUANTC_UNROLL for (int v = 0; v < kVectors; ++v)
        store(results + (r * Positions * kVectors + v) * Isa::kLanes, sums[r][v]);
  }
}

template <class Tail, class Form>
__attribute__((noinline, flatten)) void winograd_outputs(const WinogradParams& p, const Task& task,
                                                         Range patches, ChannelBlock block) {
  using Isa = typename Tail::Isa;
  using Int = typename Isa::Int;
  using Wrapping = typename Isa::Wrapping;
  constexpr int kSide = Form::kInputs;
  constexpr int kVectors = Isa::kTile.vectors;
  const Window w = p.window;
  const Tail tail(p.epilogue, task);
  const auto* transformed = task.scratch_as<int32_t>(p.sums_offset);
  for (int patch = patches.begin; patch < patches.end;
       ++patch, transformed += kSide * kSide * kVectors * Isa::kLanes) {
    Int sums[Form::kOutputs][Form::kOutputs][kVectors];
    for (int v = 0; v < kVectors; ++v) {
      transform_square<kSide, Form::kOutputs, Wrapping>(
          [](const auto& from, auto& to) { Form::outputs(from, to); },
          [&](int y, int x) {
            return load<Wrapping>(transformed + ((y * kSide + x) * kVectors + v) * Isa::kLanes);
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
      for (int x = 0; x < Form::kOutputs && corner.x + x < w.x.output; ++x)
        tail.finish(sums[y][x], block, first + x);
    }
  }
}

template <class Tail, class Form>
void winograd(const WinogradParams& p, const Task& task) {
  using Isa = typename Tail::Isa;
  constexpr int kPositions = Form::kInputs * Form::kInputs;
  constexpr int kWidth = Isa::kTile.vectors * Isa::kLanes;
  const int band = task.index / p.tasks_per_band;
  const Range patches = part_of(PatchGrid<Form>{p.window}.count(), band, p.bands);
  if (task.previous < 0 || task.previous / p.tasks_per_band != band)
    winograd_inputs<Isa, Form>(p, task, patches);
  const ptrdiff_t plane = ptrdiff_t{p.padded_channels} * kWidth;
  const Range blocks = part_of(p.blocks, task.index % p.tasks_per_band, p.tasks_per_band);
  for (int block = blocks.begin; block < blocks.end; ++block) {
    for (int position = 0; position < kPositions; ++position) {
      const int16_t* weights =
          task.input<int16_t>(kWeights) + (block * kPositions + position) * plane;
      const int16_t* operands = task.scratch_as<int16_t>() + position * p.position_step;
      int32_t* sums = task.scratch_as<int32_t>(p.sums_offset) + position * kWidth;
      Prefetcher prefetcher(weights + plane, kWidth * 4, ceil_div(patches.size(), Isa::kTile.rows));
      for_each_tile<Isa::kTile.rows>(patches.size(), [&](auto rows, int first) {
        winograd_tile<Isa, kPositions, rows()>(operands + first * p.padded_channels,
                                               p.padded_channels, weights,
                                               sums + first * kPositions * kWidth, prefetcher);
      });
    }
    winograd_outputs<Tail, Form>(
        p, task, patches, {block * kWidth, block * kWidth, p.epilogue.channels - block * kWidth});
  }
}

}  // namespace QUANTC_KERNELS
