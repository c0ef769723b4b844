#pragma once

#include "kernels/common/fitting.h"
#include "kernels/generic/matrix_unit.h"
#include "kernels/integer/bands.h"
#include "kernels/integer/prologue.h"
#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

enum class Staging : int {
  kNone,    ///< The input is already a matrix of operands.
  kRun,     ///< Its pixels adjoin, and are converted as one run.
  kPixels,  ///< One by one, through any prologue.
  kRows,    ///< stage_rows()
};

/// A convolution or dense layer as a matrix product. The output is cut into bands of pixels and
/// blocks of channels; a task is one band by some of the blocks.
///
/// A window's operands lie in `segments` runs of adjacent values: a run per kernel row where the
/// taps adjoin, otherwise a run per tap. Weights are [block][segment] and then as multiply_tile()
/// reads them, with zeros where a run or a block is padded.
struct ConvParams {
  Window window;
  PrologueParams prologue;
  EpilogueParams epilogue;
  int input_stride;
  int groups;
  int blocks_per_group;
  int segments;
  int segment_steps;
  Staging staging;
  int pixel_stride;  ///< Between the operands of two pixels, unless kRows.
  int bands;         ///< For kRows, in each image; otherwise in the whole batch.
  int tasks_per_band;
  // For fit() alone.
  Tile tile;
  int segment_taps;
  int overrun;        ///< The windows that a kernel may read past a band's last.
  int band_size;      ///< The pixels that a band should have.
  int task_multiple;  ///< Tasks get so many times the usual multiply-adds.

  /// Any multiple of this gives as many times the bands.
  constexpr int tasks() const {
    return bands * tasks_per_band * (staging == Staging::kRows ? window.batch : 1);
  }

  constexpr Range band_rows(int band) const {
    return part_of(window.y.output, band % bands, bands);
  }

  /// Counted through the whole batch. `tile_rows` keeps bands to whole tiles where it can.
  constexpr Range band_pixels(int band, int tile_rows) const {
    if (staging == Staging::kRows) {
      const int first = band / bands * window.output_pixels();
      return {first + band_rows(band).begin * window.x.output,
              first + band_rows(band).end * window.x.output};
    }
    const int pixels = window.batch * window.output_pixels();
    const Range tiles = part_of(ceil_div(pixels, tile_rows), band, bands);
    return {tiles.begin * tile_rows, std::min(tiles.end * tile_rows, pixels)};
  }
};

/// From one window of a strip to the next.
constexpr int strip_pitch(const ConvParams& p) {
  return p.staging == Staging::kRows ? p.window.x.stride * p.window.channels : p.pixel_stride;
}

/// Those of StripTable, after the others.
inline void add_strip_tables(std::span<const int32_t> offsets, int pitch, Fitting& fitting) {
  std::span<int32_t> starts = fitting.add_table(offsets.size() + 2);
  const std::span<int32_t> pixel_rows = fitting.add_table(offsets.size());
  if (fitting.failed()) return;
  starts = starts.first(1);
  for (int pixel = 0; pixel < std::ssize(offsets); ++pixel) {
    int distance = offsets[pixel] - offsets[starts.back()];
    if (distance % pitch != 0 || distance / pitch >= kMatrixSide) {
      append(starts, pixel);
      distance = 0;
    }
    pixel_rows[pixel] = (starts.size() % 2 == 0 ? kMatrixSide : 0) + distance / pitch;
  }
  append(starts, static_cast<int32_t>(offsets.size()));
}

/// Adds the tables, and returns how many operands a band stages. A lower band uses the beginning of
/// each table.
inline int64_t add_offsets(const ConvParams& p, Fitting& fitting) {
  const Window& w = p.window;
  const bool by_rows = p.staging == Staging::kRows;
  int pixels = 0;
  for (int band = 0; band < p.bands; ++band)
    pixels = std::max(pixels, p.band_pixels(band, p.tile.rows).size());
  const int width = w.x.extent(w.x.output);
  const int row = by_rows ? w.x.output : pixels;
  const std::span<int32_t> offsets = fitting.add_table(pixels);
  const std::span<int32_t> segments = fitting.add_table(p.segments);
  if (fitting.failed()) return 0;
  for (int y = 0; y * row < pixels; ++y) {
    for (int x = 0; x < row; ++x)
      offsets[y * row + x] = y * w.y.stride * width * w.channels + x * strip_pitch(p);
  }
  for (int segment = 0; segment < p.segments; ++segment) {
    const int tap = segment * p.segment_taps % w.taps();
    segments[segment] =
        (tap / w.x.kernel * w.y.dilation * width + tap % w.x.kernel * w.x.dilation) * w.channels;
  }
  if (p.tile.is_matrix()) add_strip_tables(offsets, strip_pitch(p), fitting);
  return by_rows ? int64_t{w.y.extent(pixels / row)} * width * w.channels
                 : int64_t{pixels} * p.pixel_stride;
}

inline void fit(ConvParams& p, Fitting& fitting) {
  const Window& w = p.window;
  const int pixels = w.batch * w.output_pixels();
  // A partial strip would read past the input's end, and rows this far apart share cache
  // sets.
  constexpr int kCrowdedStride = 1024;
  if (p.staging == Staging::kNone && p.tile.is_matrix() &&
      (pixels % kMatrixSide != 0 || p.input_stride % kCrowdedStride == 0))
    p.staging = Staging::kPixels;
  if (p.staging == Staging::kRun && p.input_stride != w.channels) p.staging = Staging::kPixels;
  // An odd number of cache lines keeps a tile's rows from competing for the same cache sets.
  const int line = static_cast<int>(kCacheLine) / p.tile.operand_bytes();
  p.pixel_stride =
      p.staging == Staging::kPixels ? (ceil_div(w.channels, line) | 1) * line : p.input_stride;

  const bool by_rows = p.staging == Staging::kRows;
  p.bands = by_rows ? even_bands(w.output_pixels() / p.band_size, w.y.output)
                    : even_bands(pixels / p.band_size, ceil_div(pixels, p.tile.rows));
  const int64_t work =
      int64_t{pixels} * p.epilogue.channels * (w.channels / p.groups) * w.taps() / p.task_multiple;
  p.tasks_per_band =
      tasks_per_band(work, p.bands * (by_rows ? w.batch : 1), p.groups * p.blocks_per_group);
  const int most_bands =
      by_rows ? std::min(w.y.output, w.output_pixels() / p.tile.rows) : pixels / (2 * p.tile.rows);
  fitting.tasks = p.tasks();
  fitting.most_split = most_split(work, p.tasks(), most_bands / p.bands);

  const int64_t staged = add_offsets(p, fitting) + int64_t{p.overrun} * strip_pitch(p);
  if (p.staging != Staging::kNone)
    fitting.scratch_bytes = staged * p.tile.operand_bytes() + kReadSlack;
}

}  // namespace QUANTC_KERNELS
