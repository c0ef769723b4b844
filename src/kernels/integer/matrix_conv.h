#pragma once

#include "kernels/generic/matrix_unit.h"
#include "kernels/integer/conv.h"

// conv() on a matrix unit. That loads a strip of 16 windows which are evenly spaced, so a strip
// that passes the end of an image row also holds windows of no pixel. Their sums are dropped.

namespace QUANTC_KERNELS {

/// After those of ConvTable: each strip's first pixel and then the end, and each pixel's row among
/// the sums of its pair of strips.
enum StripTable { kStripStarts = kSegmentOffsets + 1, kPixelRows };

/// Of one multiply. A segment is padded to a multiple of that.
constexpr int steps_at_once(int segment_steps) { return std::min(segment_steps, kMatrixSide); }

/// Fetches the next block's weights, a few lines with each multiply of this block.
struct LineFetcher {
  const int8_t* next;
  int lines;

  QUANTC_INLINE void advance() {
    for (int line = 0; line < lines; ++line, next += kCacheLine) __builtin_prefetch(next, 0, 2);
  }
};

template <int Strips, int Vectors, class Unit>
QUANTC_INLINE void multiply_strips(const ConvParams& p, const int* segment_offsets,
                                   const uint8_t* const (&strips)[2], const int8_t* block,
                                   Unit& unit, LineFetcher& fetcher, typename Unit::Int* sums) {
  constexpr ptrdiff_t kVectorBytes = sizeof *sums;
  constexpr ptrdiff_t kMostKeptBytes = 16 << 10;  // the first cache also holds operands and sums
  const int steps = steps_at_once(p.segment_steps);
  const int pitch = strip_pitch(p);
  const bool streams = kVectorBytes * Vectors * p.segments * p.segment_steps > kMostKeptBytes;
  for (int vector = 0; vector < Vectors; vector += 2) {
    const int8_t* weights = block + vector * kVectorBytes;
    unit.template clear<Strips>();
    for (int segment = 0; segment < p.segments; ++segment) {
      for (int step = 0; step < p.segment_steps; step += steps) {
        const int offset = segment_offsets[segment] + 4 * step;
        if (streams) {
          unit.template multiply<Strips, Vectors, true>(strips, offset, pitch, weights);
        } else {
          unit.template multiply<Strips, Vectors, false>(strips, offset, pitch, weights);
        }
        weights += kVectorBytes * Vectors * steps;
        fetcher.advance();
      }
    }
    unit.template store<Strips, Vectors>(sums + vector);
  }
}

/// `pixels` count from `first_pixel`. Spreading this among the next strips' multiplies is slower.
template <class Isa, int Vectors, class Tail>
__attribute__((noinline)) void finish_strips(const Tail& shared_tail, ChannelBlock channels,
                                             const typename Isa::Int* sums, const int* pixel_rows,
                                             ptrdiff_t first_pixel, Range pixels) {
  using Int = typename Isa::Int;
  constexpr int kRows = 16 / Vectors;  // with fewer, SiLU and GELU wait on their own results
  const Tail tail = shared_tail;       // a store of bytes could otherwise alias it
  Int bias[Vectors];
  QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) bias[v] = tail.bias(channels, v);
  for (ptrdiff_t pixel = pixels.begin; pixel < pixels.end; pixel += kRows) {
    const ptrdiff_t count = std::min<ptrdiff_t>(kRows, pixels.end - pixel);
    Int rows[kRows][Vectors];
    QUANTC_UNROLL for (int r = 0; r < kRows; ++r) {
      const Int* row = sums + pixel_rows[r < count ? pixel + r : pixel] * Vectors;
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) rows[r][v] =
          Isa::wrapping_add(row[v], bias[v]);
    }
    tail.finish(rows, channels, first_pixel + pixel, count);
  }
}

template <class Isa, class Tail, int Vectors, class Prologue = void>
void matrix_conv(const ConvParams& params, const Task& task) {
  const ConvParams p = params;
  const int multiplies = p.segments * ceil_div(p.segment_steps, kMatrixSide) * Vectors / 2;
  const int* starts = task.input<int>(kStripStarts);
  MatrixUnit<Isa> unit(steps_at_once(p.segment_steps));
  alignas(kCacheLine) typename Isa::Int sums[Isa::kTile.rows * Vectors];
  int strip_count = 0;
  const auto multiply = [&](const ConvBlock<Isa, Tail>& block, ptrdiff_t block_bytes, int pixels) {
    while (starts[strip_count] < pixels) ++strip_count;
    const int64_t turns = int64_t{multiplies} * ceil_div(strip_count, 2);
    LineFetcher fetcher{
        block.weights + block_bytes,
        static_cast<int>(ceil_div<int64_t>(block_bytes, int64_t{kCacheLine} * turns))};
    for (int strip = 0; strip < strip_count; strip += 2) {
      const int last = std::min(strip + 1, strip_count - 1);
      const uint8_t* const strips[] = {block.operands + block.pixel_offsets[starts[strip]],
                                       block.operands + block.pixel_offsets[starts[last]]};
      if (last > strip) {
        multiply_strips<2, Vectors>(p, block.segment_offsets, strips, block.weights, unit, fetcher,
                                    sums);
      } else {
        multiply_strips<1, Vectors>(p, block.segment_offsets, strips, block.weights, unit, fetcher,
                                    sums);
      }
      finish_strips<Isa, Vectors>(block.tail, block.channels, sums, task.input<int>(kPixelRows),
                                  block.first_pixel,
                                  {starts[strip], std::min(starts[last + 1], pixels)});
    }
  };
  for_each_block<Isa, Tail, Vectors, Prologue, uint8_t>(p, task, multiply);
}

}  // namespace QUANTC_KERNELS
