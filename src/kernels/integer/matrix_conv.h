#pragma once

#include "kernels/generic/matrix_unit.h"
#include "kernels/integer/conv.h"

// conv() on a matrix unit. That loads a strip of 16 windows which are evenly spaced, so a strip
// that passes the end of an image row also holds windows of no pixel. Their sums are dropped.

namespace QUANTC_KERNELS {

/// After those of ConvTable: each strip's first pixel and then the end, and each pixel's row among
/// the sums of its pair of strips.
enum StripTable { kStripStarts = kSegmentOffsets + 1, kPixelRows };

/// From one window of a strip to the next.
constexpr int strip_pitch(const ConvParams& p) {
  return p.staging == Staging::kRows ? p.window.x.stride * p.window.channels : p.pixel_step;
}

/// Of one multiply. A segment is padded to a multiple of that.
constexpr int steps_at_once(int segment_steps) { return std::min(segment_steps, kMatrixSide); }

/// The sums of the last pair of strips. They are finished a few rows after each multiply of the
/// next pair, so that the vector and matrix units work at once.
template <class Isa, class Tail, int Vectors>
class WaitingSums {
 public:
  using Int = typename Isa::Int;

  WaitingSums(const Tail& tail, const int* pixel_rows, int first_pixel, int multiplies)
      : tail_(tail),
        pixel_rows_(pixel_rows),
        first_pixel_(first_pixel),
        share_(ceil_div(Isa::kTile.rows, multiplies)) {}

  /// Where to store the next pair's sums.
  Int* spare() { return sums_[1 - current_][0]; }

  /// Those are now complete.
  QUANTC_INLINE void replace(const ChannelBlock& channels, Range pixels) {
    finish_until(pixels_.end);
    current_ = 1 - current_;
    channels_ = channels;
    pixels_ = pixels;
  }

  QUANTC_INLINE void finish_some() { finish_until(std::min(pixels_.begin + share_, pixels_.end)); }

  __attribute__((noinline)) void finish_until(int end) {
    constexpr int kRows = 4 / Vectors;
    // Local copies: a store of bytes could otherwise alias these, and force them to be read again.
    const Tail tail = tail_;
    const ChannelBlock channels = channels_;
    const auto* sums = sums_[current_];
    const int* pixel_rows = pixel_rows_;
    const ptrdiff_t first_pixel = first_pixel_;
    for (int pixel = pixels_.begin; pixel < end; pixel += kRows) {
      Int rows[kRows][Vectors];
      QUANTC_UNROLL for (int r = 0; r < kRows; ++r) {
        const Int* row = sums[pixel_rows[std::min(pixel + r, end - 1)]];
        QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) rows[r][v] =
            Isa::wrapping_add(row[v], tail.bias(channels, v));
      }
      tail.template prefetch_pixels<kRows, Vectors>(channels,
                                                    first_pixel + pixel + Isa::kTile.rows);
      tail.finish(rows, channels, first_pixel + pixel, end - pixel);
    }
    pixels_.begin = end;
  }

 private:
  alignas(kCacheLine) Int sums_[2][Isa::kTile.rows][Vectors];
  Tail tail_;
  const int* pixel_rows_;
  int first_pixel_;
  int share_;
  int current_ = 0;
  ChannelBlock channels_{};
  Range pixels_{};
};

/// Fetches the next block's weights, a few lines with each multiply of this block.
struct LineFetcher {
  const int8_t* next;
  int lines;

  QUANTC_INLINE void advance() {
    for (int line = 0; line < lines; ++line, next += kCacheLine) __builtin_prefetch(next, 0, 2);
  }
};

template <int Strips, int Vectors, class Unit, class Waiting>
QUANTC_INLINE void multiply_strips(const ConvParams& p, const int* segment_offsets,
                                   const uint8_t* const (&strips)[2], const int8_t* block,
                                   Unit& unit, Waiting& waiting, LineFetcher& fetcher) {
  constexpr ptrdiff_t kVectorBytes = sizeof(typename Unit::Int);
  const int steps = steps_at_once(p.segment_steps);
  const int pitch = strip_pitch(p);
  for (int vector = 0; vector < Vectors; vector += 2) {
    const int8_t* weights = block + vector * kVectorBytes;
    unit.template clear<Strips>();
    for (int segment = 0; segment < p.segments; ++segment) {
      for (int step = 0; step < p.segment_steps; step += steps) {
        unit.template multiply<Strips, Vectors>(strips, segment_offsets[segment] + 4 * step, pitch,
                                                weights);
        weights += kVectorBytes * Vectors * steps;
        fetcher.advance();
        waiting.finish_some();
      }
    }
    unit.template store<Strips, Vectors>(waiting.spare() + vector);
  }
}

template <class Isa, class Tail, int Vectors, class Prologue = void>
void matrix_conv(const ConvParams& params, const Task& task) {
  ConvParams p = params;
  p.bands *= task.count / p.tasks();
  constexpr int kWidth = Vectors * Isa::kLanes;
  const int band = task.index / p.tasks_per_band;
  const Range pixels = p.band_pixels(band, Isa::kTile.rows);
  const Range blocks =
      part_of(p.groups * p.blocks_per_group, task.index % p.tasks_per_band, p.tasks_per_band);
  const int filters = p.epilogue.channels / p.groups;
  const ptrdiff_t block_bytes = ptrdiff_t{p.segments} * p.segment_steps * kWidth * Isa::kTile.depth;
  const int multiplies = p.segments * ceil_div(p.segment_steps, kMatrixSide) * Vectors / 2;
  const int* offsets = task.input<int>(kPixelOffsets);
  const int* segment_offsets = task.input<int>(kSegmentOffsets);
  const int* starts = task.input<int>(kStripStarts);
  int strip_count = 0;
  while (starts[strip_count] < pixels.size()) ++strip_count;
  const auto fetched_lines = static_cast<int>(
      ceil_div<int64_t>(block_bytes, int64_t{kCacheLine} * multiplies * ceil_div(strip_count, 2)));

  const Tail tail(p.epilogue, task);
  const uint8_t* operands = band_operands<Isa, Prologue>(p, task, band);
  MatrixUnit<Isa> unit(steps_at_once(p.segment_steps));
  WaitingSums<Isa, Tail, Vectors> waiting(tail, task.input<int>(kPixelRows), pixels.begin,
                                          multiplies);
  for (int index = blocks.begin; index < blocks.end; ++index) {
    const int group = index / p.blocks_per_group;
    const int first = index % p.blocks_per_group * kWidth;
    const uint8_t* data = operands + group * (p.window.channels / p.groups);
    const int8_t* weights = task.input<int8_t>(kWeights) + index * block_bytes;
    LineFetcher fetcher{weights + block_bytes, fetched_lines};
    tail.prefetch_terms(index * kWidth, kWidth);
    for (int strip = 0; strip < strip_count; strip += 2) {
      const int last = std::min(strip + 1, strip_count - 1);
      const uint8_t* const strips[] = {data + offsets[starts[strip]], data + offsets[starts[last]]};
      if (last > strip) {
        multiply_strips<2, Vectors>(p, segment_offsets, strips, weights, unit, waiting, fetcher);
      } else {
        multiply_strips<1, Vectors>(p, segment_offsets, strips, weights, unit, waiting, fetcher);
      }
      waiting.replace({index * kWidth, group * filters + first, filters - first},
                      {starts[strip], std::min(starts[last + 1], pixels.size())});
    }
  }
  waiting.finish_until(pixels.size());
}

}  // namespace QUANTC_KERNELS
