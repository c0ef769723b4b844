#pragma once

#include "kernels/integer/conv_params.h"
#include "kernels/integer/multiply.h"

namespace QUANTC_KERNELS {

/// Where each pixel of a band has its window, and each segment lies in a window, in operands.
enum ConvTable { kPixelOffsets = kFirstTable, kSegmentOffsets };

template <class Isa, class Tail>
struct ConvBlock {
  const typename Isa::Operand* operands;
  const int* pixel_offsets;
  const int* segment_offsets;
  const int8_t* weights;
  int segments;
  int segment_steps;
  int first_pixel;
  ChannelBlock channels;
  Tail tail;
};

template <class Isa, class Tail, int Rows, int Vectors>
__attribute__((noinline)) void conv_tiles(const ConvBlock<Isa, Tail>& shared_block, Range pixels,
                                          Prefetcher<Isa>& shared_prefetcher) {
  constexpr int kHeight = round_up(Rows, Isa::kTile.row_multiple());
  // Local copies: a store of bytes could otherwise alias these, and force them to be read again.
  const ConvBlock<Isa, Tail> block = shared_block;
  Prefetcher<Isa> prefetcher = shared_prefetcher;
  for (ptrdiff_t first = pixels.begin; first < pixels.end; first += Rows) {
    typename Isa::Int sums[kHeight][Vectors];
    const typename Isa::Operand* rows[kHeight];
    QUANTC_UNROLL for (int r = 0; r < kHeight; ++r) {
      rows[r] = block.operands + block.pixel_offsets[first + std::min(r, Rows - 1)];
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] =
          block.tail.bias(block.channels, v);
    }
    const bool is_last = first + Rows == pixels.end;
    block.tail.template prefetch_pixels<Rows, Vectors>(
        block.channels, block.first_pixel + first + (is_last ? 0 : Rows));
    const int8_t* weights = block.weights;
    regroup_sums<Isa>(sums);
    for (int segment = 0; segment < block.segments; ++segment) {
      weights = multiply_tile<Isa>(sums, rows, block.segment_offsets[segment], weights,
                                   block.segment_steps, prefetcher);
    }
    regroup_sums<Isa>(sums);
    block.tail.finish(sums, block.channels, block.first_pixel + first, Rows);
  }
  shared_prefetcher = prefetcher;
}

template <class Isa, class Prologue, class In>
const typename Isa::Operand* band_operands(const ConvParams& p, const Task& task, int band) {
  const Window& w = p.window;
  const PixelsOf<In> input{task.input<In>(kData), p.input_stride};
  const Range pixels = p.band_pixels(band, Isa::kTile.rows);
  if constexpr (!Isa::kTile.converts()) {
    if (p.staging == Staging::kNone) return input[pixels.begin];
  }
  auto* staged = task.scratch_as<typename Isa::Operand>();
  if (task.previous >= 0 && task.previous / p.tasks_per_band == band) return staged;
  if (p.staging == Staging::kRows) {
    stage_rows<Isa>(w, input.from(band / p.bands * w.input_pixels()), p.band_rows(band),
                    *task.input<In>(kPadding), staged);
  } else if (p.staging == Staging::kRun) {
    copy_operands<Isa>(staged, input[pixels.begin], pixels.size() * w.channels);
  } else if constexpr (std::is_void_v<Prologue>) {
    stage_pixels<Isa>(w, input, pixels, p.pixel_stride, staged);
  } else {
    stage_through<Isa, Prologue>(p.prologue, task, w, input, pixels, p.pixel_stride, staged);
  }
  return staged;
}

/// Calls `multiply(block, its bytes of weights, pixel count)` on each of the task's blocks of
/// channels.
template <class Isa, class Tail, int Vectors, class Prologue, class In, class Multiply>
QUANTC_INLINE void for_each_block(const ConvParams& params, const Task& task, Multiply multiply) {
  ConvParams p = params;
  p.bands *= task.count / p.tasks();
  constexpr int kWidth = Vectors * Isa::kLanes;
  const int band = task.index / p.tasks_per_band;
  const Range pixels = p.band_pixels(band, Isa::kTile.rows);
  const Range blocks =
      part_of(p.groups * p.blocks_per_group, task.index % p.tasks_per_band, p.tasks_per_band);
  const int filters = p.epilogue.channels / p.groups;
  const ptrdiff_t block_bytes = ptrdiff_t{p.segments} * p.segment_steps * kWidth * Isa::kTile.depth;
  const Tail tail(p.epilogue, task);
  const auto* operands = band_operands<Isa, Prologue, In>(p, task, band);
  for (int index = blocks.begin; index < blocks.end; ++index) {
    const int group = index / p.blocks_per_group;
    const int first = index % p.blocks_per_group * kWidth;
    const ConvBlock<Isa, Tail> block{operands + group * (p.window.channels / p.groups),
                                     task.input<int>(kPixelOffsets),
                                     task.input<int>(kSegmentOffsets),
                                     task.input<int8_t>(kWeights) + index * block_bytes,
                                     p.segments,
                                     p.segment_steps,
                                     pixels.begin,
                                     {index * kWidth, group * filters + first, filters - first},
                                     tail};
    tail.prefetch_terms((index + 1) * kWidth, kWidth);
    multiply(block, block_bytes, pixels.size());
  }
}

template <class Isa, class Tail, int Vectors, class Prologue = void, class In = uint8_t>
void conv(const ConvParams& p, const Task& task) {
  // A narrow block leaves registers for more rows, and needs them to keep the multipliers busy.
  constexpr Tile kTile = Isa::kTile;
  constexpr int kTall = 8;
  constexpr int kRows = 2 * Vectors <= kTile.vectors ? kTall : kTile.rows;
  const auto multiply = [](const ConvBlock<Isa, Tail>& block, ptrdiff_t block_bytes, int pixels) {
    Prefetcher<Isa> prefetcher(block.weights + block_bytes,
                               Vectors * Isa::kLanes * Isa::kTile.depth, ceil_div(pixels, +kRows));
    for_each_tile_height<kRows>(pixels, [&](auto height, Range rows) {
      conv_tiles<Isa, Tail, height(), Vectors>(block, rows, prefetcher);
    });
  };
  for_each_block<Isa, Tail, Vectors, Prologue, In>(p, task, multiply);
}

}  // namespace QUANTC_KERNELS
