#pragma once

#include "kernels/common/fitting.h"
#include "kernels/integer/bands.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/staging.h"

// A depthwise convolution with a small window, which stages nothing. A vector of channels moves
// along a strip of output rows. Each input row under the strip has a register with its last `depth`
// columns in a lane, which serves every output row that reads it. The weights are depthwise()'s.

namespace QUANTC_KERNELS {

/// Along each axis either the stride or the dilation is 1. Outputs a dilation apart then share
/// their inputs, and are worked out together.
struct SlidingParams {
  Window window;
  EpilogueParams epilogue;
  int input_stride;
  int strips;  ///< In each image.
  int bands;   ///< In the whole batch.
  int tasks_per_band;
  // For fit() alone.
  int rows;  ///< In a strip.
  int element_bytes;
};

/// Each vector of channels reads a part of each cache line, so the next must come by while the
/// first cache still holds them.
inline constexpr int kMostSlidingColumns = 40;
/// Tasks share out channels in whole cache lines of the output.
inline constexpr int kSlidingBlock = kCacheLine;

/// Of the input, at most.
constexpr int columns_in_a_pass(const WindowAxis& x) {
  return std::min(kMostSlidingColumns * x.stride + x.kernel, ceil_div(x.input, x.dilation));
}

inline void fit(SlidingParams& p, Fitting& fitting) {
  const Window& w = p.window;
  p.strips = w.y.dilation * ceil_div(ceil_div(w.y.output, w.y.dilation), p.rows);
  const int64_t work = int64_t{8} * w.batch * w.output_pixels() * w.channels * w.taps();
  p.bands = tasks_per_band(work, 1, w.batch * p.strips);
  p.tasks_per_band = tasks_per_band(work, p.bands, ceil_div(w.channels, kSlidingBlock));
  fitting.tasks = p.bands * p.tasks_per_band;
  // A row of padding.
  fitting.scratch_bytes =
      size_t{1} * columns_in_a_pass(w.x) * w.x.dilation * p.input_stride * p.element_bytes +
      kReadSlack;
}

template <int TheRows, int Height, int Width, int StrideY, int StrideX>
struct Strip {
  static constexpr int kRows = TheRows;
  static constexpr int kHeight = Height;
  static constexpr int kWidth = Width;
  static constexpr int kStrideY = StrideY;
  static constexpr int kStrideX = StrideX;
  static constexpr int kInputRows = (TheRows - 1) * StrideY + Height;
};

/// One pass along a strip. Columns count from the first window's first, in steps of the dilation.
template <class In, class Shape>
struct Pass {
  const In* rows[Shape::kInputRows];  ///< At the first column that is no padding.
  int row_masks[Shape::kInputRows];   ///< For the channel: a row of padding has only one vector.
  Range inside;                       ///< The columns that are no padding.
  ptrdiff_t pitch;
  int outputs;
  ptrdiff_t first_pixel;
  int pixel_step;
  ptrdiff_t row_step;
  int output_rows;
};

template <class Isa, class Tail, class In, class Shape>
__attribute__((noinline, flatten)) void slide_along(const Pass<In, Shape>& shared_pass,
                                                    const Tail& shared_tail, const In* padding,
                                                    const int32_t* weights, ChannelBlock block) {
  using Int = typename Isa::Int;
  constexpr int kDepth = Isa::kTile.depth;
  constexpr int kRows = Shape::kRows;
  constexpr int kInputRows = Shape::kInputRows;
  constexpr int kGroups = ceil_div(Shape::kWidth, kDepth);
  constexpr int kLag = kDepth / Shape::kStrideX;  // in outputs, from one group to the next
  // Local copies: a store of bytes could otherwise alias these, and force them to be read again.
  const Tail tail = shared_tail;
  const Pass<In, Shape> pass = shared_pass;
  const In* rows[kInputRows];
  QUANTC_UNROLL for (int i = 0; i < kInputRows; ++i) rows[i] =
      pass.rows[i] + (block.channel & pass.row_masks[i]);
  const auto slide = [](Int taps, const In* pixel) {
    if constexpr (sizeof(In) == 1) {
      return Isa::slide(taps, pixel);
    } else {
      return Isa::slide_words(taps, Isa::load_words(pixel));
    }
  };
  Int border{};
  QUANTC_UNROLL for (int i = 0; i < kDepth; ++i) border = slide(border, padding);
  Int taps[kInputRows];
  QUANTC_UNROLL for (Int& row : taps) row = border;
  ptrdiff_t offset = 0;
  const auto take = [&](int column) {
    if (column < pass.inside.begin) return;
    if (column < pass.inside.end) {
      QUANTC_UNROLL for (int i = 0; i < kInputRows; ++i) taps[i] = slide(taps[i], rows[i] + offset);
      offset += pass.pitch;
    } else {
      QUANTC_UNROLL for (Int& row : taps) row = slide(row, padding);
    }
  };
  int column = 0;
  for (; column < kDepth - Shape::kStrideX; ++column) take(column);

  Int waiting[kGroups][kLag][kRows];  // for their later groups
  for (int turn = 0; turn < pass.outputs + (kGroups - 1) * kLag; ++turn) {
    QUANTC_UNROLL for (int i = 0; i < Shape::kStrideX; ++i) take(column++);
    QUANTC_UNROLL for (int group = kGroups - 1; group >= 0; --group) {
      const int x = turn - group * kLag;
      if (kGroups > 1 && (x < 0 || x >= pass.outputs)) continue;
      const unsigned slot = static_cast<unsigned>(turn) % kLag;
      Int sums[kRows][1];
      QUANTC_UNROLL for (int r = 0; r < kRows; ++r) sums[r][0] =
          group == 0 ? tail.bias(block, 0) : waiting[group - 1][slot][r];
      QUANTC_UNROLL for (int i = 0; i < Shape::kHeight; ++i) {
        const auto factors = load<Int>(weights + (i * kGroups + group) * Isa::kLanes);
        QUANTC_UNROLL for (int r = 0; r < kRows; ++r) sums[r][0] =
            Isa::dot(sums[r][0], Isa::as_operands(taps[r * Shape::kStrideY + i]), factors);
      }
      if (group == kGroups - 1) {
        tail.finish(sums, block, pass.first_pixel + x * pass.pixel_step, pass.output_rows,
                    pass.row_step);
      } else {
        QUANTC_UNROLL for (int r = 0; r < kRows; ++r) waiting[group][slot][r] = sums[r][0];
      }
    }
  }
}

/// The pass over `outputs` columns from (y, x) on.
template <class In, class Shape>
Pass<In, Shape> pass_at(const SlidingParams& p, const Task& task, int image, int y, int x,
                        int outputs) {
  const Window& w = p.window;
  WindowAxis across = w.x;
  across.kernel = (outputs - 1) * w.x.stride + w.x.kernel;
  Pass<In, Shape> pass{{},
                       {},
                       across.taps(x),
                       ptrdiff_t{w.x.dilation} * p.input_stride,
                       outputs,
                       (image * w.y.output + y) * w.x.output + x,
                       w.x.dilation,
                       w.y.dilation * w.x.output,
                       ceil_div(w.y.output - y, w.y.dilation)};
  const PixelsOf<In> input{task.input<In>(kData), p.input_stride};
  for (int i = 0; i < Shape::kInputRows; ++i) {
    const int source = w.y.source(y, i);
    const bool is_inside = w.y.inside(source) && pass.inside.size() > 0;
    pass.rows[i] =
        is_inside
            ? input[(image * w.y.input + source) * w.x.input + w.x.source(x, pass.inside.begin)]
            : task.scratch_as<In>();
    pass.row_masks[i] = is_inside ? -1 : 0;
  }
  return pass;
}

template <class Isa, class Tail, class In, class Shape>
void sliding_depthwise(const SlidingParams& p, const Task& task) {
  constexpr int kWeightsInLane = Shape::kHeight * ceil_div(Shape::kWidth, Isa::kTile.depth);
  const Window& w = p.window;
  const In* padding = task.input<In>(kPadding);
  for (ptrdiff_t i = 0; task.previous < 0 && i < columns_in_a_pass(w.x); ++i)
    std::memcpy(task.scratch_as<In>() + i * w.x.dilation * p.input_stride, padding,
                Isa::kLanes * sizeof(In));
  const Tail tail(p.epilogue, task);
  const Range strips = part_of(w.batch * p.strips, task.index / p.tasks_per_band, p.bands);
  const Range blocks =
      part_of(ceil_div(w.channels, kSlidingBlock), task.index % p.tasks_per_band, p.tasks_per_band);
  const int end = std::min(blocks.end * kSlidingBlock, w.channels);
  const int pieces = ceil_div(ceil_div(w.x.output, w.x.dilation), kMostSlidingColumns);
  for (int strip = strips.begin; strip < strips.end; ++strip) {
    const int own = strip % p.strips;
    const int y = own / w.y.dilation * Shape::kRows * w.y.dilation + own % w.y.dilation;
    for (int piece = 0; y < w.y.output && piece < pieces * w.x.dilation; ++piece) {
      const int phase = piece % w.x.dilation;
      const Range outputs = part_of(ceil_div(std::max(w.x.output - phase, 0), w.x.dilation),
                                    piece / w.x.dilation, pieces);
      if (outputs.size() == 0) continue;
      const auto pass = pass_at<In, Shape>(p, task, strip / p.strips, y,
                                           phase + outputs.begin * w.x.dilation, outputs.size());
      for (int channel = blocks.begin * kSlidingBlock; channel < end; channel += Isa::kLanes) {
        const int32_t* weights = task.input<int32_t>(kWeights) + channel * kWeightsInLane;
        tail.prefetch_terms(channel + Isa::kLanes, Isa::kLanes);
        for (int i = 0; i < kWeightsInLane * Isa::kLanes; i += kCacheLine / sizeof(int32_t))
          __builtin_prefetch(weights + kWeightsInLane * Isa::kLanes + i);
        slide_along<Isa>(pass, tail, padding, weights, {channel, channel, w.channels - channel});
      }
    }
  }
}

}  // namespace QUANTC_KERNELS
