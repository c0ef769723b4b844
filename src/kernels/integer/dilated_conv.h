#pragma once

#include "kernels/common/fitting.h"
#include "kernels/integer/bands.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/multiply.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

/// A convolution whose taps lie so far apart that many fall in the padding. A tile passes over a
/// tap where all its pixels do. The weights are conv()'s, with a segment for each tap.
///
///     scratch:  a pixel of padding, then [row of the kernel][row of the band][column][channel]
struct DilatedConvParams {
  Window window;
  EpilogueParams epilogue;
  int input_stride;
  int blocks;
  int tap_steps;
  int pixel_stride;  ///< In the scratch memory.
  int bands;         ///< In each image.
  int tasks_per_band;
  // For fit() alone.
  int operand_bytes;
  int band_size;  ///< The pixels that a band should have.
};

/// Each filter's weights at a tap, summed: [block][tap][filter of block].
enum DilatedConvTable { kTapSums = kFirstTable };

inline void fit(DilatedConvParams& p, Fitting& fitting) {
  const Window& w = p.window;
  const int line = static_cast<int>(kCacheLine) / p.operand_bytes;
  p.pixel_stride = (ceil_div(w.channels, line) | 1) * line;
  p.bands = even_bands(w.output_pixels() / p.band_size, w.y.output);
  p.tasks_per_band =
      tasks_per_band(int64_t{w.batch} * w.output_pixels() * p.epilogue.channels * w.channels,
                     w.batch * p.bands, p.blocks);
  fitting.tasks = w.batch * p.bands * p.tasks_per_band;
  const size_t pixels = 1 + size_t{1} * w.y.kernel * ceil_div(w.y.output, p.bands) * w.x.input;
  fitting.scratch_bytes = pixels * p.pixel_stride * p.operand_bytes + kReadSlack;
}

template <class Isa, class In>
void stage_tap_rows(const DilatedConvParams& p, const Task& task, int image, Range rows) {
  const Window& w = p.window;
  auto* staged = task.scratch_as<typename Isa::Operand>();
  copy_operands<Isa>(staged, task.input<In>(kPadding), w.channels);
  const PixelsOf<In> input{task.input<In>(kData), p.input_stride};
  for (int i = 0; i < w.y.kernel * rows.size(); ++i) {
    const int y = w.y.source(rows.begin + i % rows.size(), i / rows.size());
    for (int x = 0; w.y.inside(y) && x < w.x.input; ++x) {
      copy_operands<Isa>(staged + ptrdiff_t{1 + i * w.x.input + x} * p.pixel_stride,
                         input[image * w.input_pixels() + y * w.x.input + x], w.channels);
    }
  }
}

template <class Isa, class Tail>
struct DilatedBlock {
  const typename Isa::Operand* staged;
  const int8_t* weights;
  const int32_t* tap_sums;
  int border;  ///< The padding, as an operand.
  Range rows;
  int first_pixel;
  ChannelBlock channels;
  Tail tail;
};

template <class Isa, class Tail, int Rows, int Vectors>
__attribute__((noinline)) void dilated_tile(const DilatedConvParams& p,
                                            const DilatedBlock<Isa, Tail>& block, int first,
                                            Prefetcher<Isa>& shared_prefetcher) {
  using Int = typename Isa::Int;
  constexpr int kHeight = round_up(Rows, Isa::kTile.row_multiple());
  constexpr int kWidth = Vectors * Isa::kLanes;
  const Window& w = p.window;
  Prefetcher<Isa> prefetcher = shared_prefetcher;
  Int sums[kHeight][Vectors] = {};
  Int skipped[Vectors] = {};
  for (int tap = 0; tap < w.taps(); ++tap) {
    const int i = tap / w.x.kernel;
    const typename Isa::Operand* rows[kHeight];
    bool is_needed = false;
    QUANTC_UNROLL for (int r = 0; r < kHeight; ++r) {
      const int pixel = first + std::min(r, Rows - 1);
      const int row = pixel / w.x.output;
      const int x = w.x.source(pixel % w.x.output, tap % w.x.kernel);
      const bool is_inside = w.y.inside(w.y.source(block.rows.begin + row, i)) && w.x.inside(x);
      const ptrdiff_t place = is_inside ? 1 + (i * block.rows.size() + row) * w.x.input + x : 0;
      rows[r] = block.staged + place * p.pixel_stride;
      is_needed |= is_inside;
    }
    if (is_needed) {
      multiply_tile<Isa>(sums, rows, 0,
                         block.weights + ptrdiff_t{tap} * p.tap_steps * kWidth * Isa::kTile.depth,
                         p.tap_steps, prefetcher);
    } else {
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) skipped[v] +=
          load<Int>(block.tap_sums + tap * kWidth + v * Isa::kLanes);
    }
  }
  regroup_sums<Isa>(sums);
  QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) {
    const Int rest = Isa::wrapping_add(block.tail.bias(block.channels, v),
                                       Isa::wrapping_times(skipped[v], block.border));
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) sums[r][v] = Isa::wrapping_add(sums[r][v], rest);
  }
  block.tail.finish(sums, block.channels, block.first_pixel + first, Rows);
  shared_prefetcher = prefetcher;
}

template <class Isa, class Tail, int Vectors, class In>
void dilated_conv(const DilatedConvParams& p, const Task& task) {
  constexpr int kWidth = Vectors * Isa::kLanes;
  const Window& w = p.window;
  const int band = task.index / p.tasks_per_band;
  const int image = band / p.bands;
  const Range rows = part_of(w.y.output, band % p.bands, p.bands);
  if (task.previous < 0 || task.previous / p.tasks_per_band != band)
    stage_tap_rows<Isa, In>(p, task, image, rows);
  const int pixels = rows.size() * w.x.output;
  const ptrdiff_t block_bytes = ptrdiff_t{w.taps()} * p.tap_steps * kWidth * Isa::kTile.depth;
  const Range blocks = part_of(p.blocks, task.index % p.tasks_per_band, p.tasks_per_band);
  for (int index = blocks.begin; index < blocks.end; ++index) {
    const int channel = index * kWidth;
    const DilatedBlock<Isa, Tail> block{task.scratch_as<typename Isa::Operand>(),
                                        task.input<int8_t>(kWeights) + index * block_bytes,
                                        task.input<int32_t>(kTapSums) + channel * w.taps(),
                                        *task.input<In>(kPadding) - kOperandOffset<Isa, In>,
                                        rows,
                                        image * w.output_pixels() + rows.begin * w.x.output,
                                        {channel, channel, p.epilogue.channels - channel},
                                        Tail(p.epilogue, task)};
    Prefetcher<Isa> idle(block.weights, 0, 1);
    for_each_tile_height<Isa::kTile.rows>(pixels, [&](auto height, Range some) {
      for (int first = some.begin; first < some.end; first += height())
        dilated_tile<Isa, Tail, height(), Vectors>(p, block, first, idle);
    });
  }
}

}  // namespace QUANTC_KERNELS
