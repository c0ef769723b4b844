#pragma once

#include <algorithm>

#include "kernels/cuda/epilogue.h"
#include "kernels/cuda/stages.h"

// A convolution as a product whose left factor is gathered on the way to shared memory: rows are
// output pixels, columns are filters. A block keeps its filters, and walks along the pixels.

namespace QUANTC_KERNELS::cuda {

/// Each of a tile's blocks leaves its sums in scratch memory, and the last to arrive adds the
/// others' to its own. Returns whether this is that one.
template <int Count>
QUANTC_GPU bool gather_splits(Words<4> (&sums)[Count], const Buffers& buffers, int tile, int split,
                              int splits) {
  const auto part_of_split = [&](int index) {
    return reinterpret_cast<Words<4>*>(buffers.scratch) +
           (tile * splits + index) * Count * kBlockThreads + thread_index();
  };
  QUANTC_UNROLL for (int i = 0; i < Count; ++i)
      store_aligned(part_of_split(split) + i * kBlockThreads, sums[i]);
  publish_writes();
  synchronize_block();
  auto* arrived_before = reinterpret_cast<int*>(shared_memory());
  if (thread_index() == 0)
    *arrived_before = static_cast<int>(count_up_to(buffers.counters + tile, splits - 1));
  synchronize_block();
  if (*arrived_before != splits - 1) return false;
  publish_writes();
  for (int other = 0; other < splits; ++other) {
    if (other == split) continue;
    QUANTC_UNROLL for (int i = 0; i < Count; ++i) {
      const Words<4> part = load_published(part_of_split(other) + i * kBlockThreads);
      QUANTC_UNROLL for (int j = 0; j < 4; ++j) sums[i].at[j] += part.at[j];
    }
  }
  return true;
}

struct MmaConvParams {
  LayerParams layer;
  Divisor blocks_across;  ///< For all groups, filters and splits of a row of tiles.
  Divisor blocks_down;
  int tiles_down;
  bool backwards;
};

template <int Rows, int Columns, int Width, class Out, class Prologue>
struct MmaConv : Kernel<kBlockThreads> {
  using Stages = Ring<Rows, Columns, Width>;
  using Sums = WarpTile<Rows, Columns>;

  /// Before sm_80, the shared memory holds only one ring.
  static constexpr int kBlocksOnCore = kArchitecture < 80 ? 1 : 2;
  static constexpr bool kOrdersItself = true;
  static constexpr bool kTakesSeveral = takes_several_tiles(Rows, Columns);
  static constexpr int kAhead = Stages::kStages - 1;

  static constexpr int shared_bytes(int architecture) {
    return ring_stages(architecture, Rows + Columns) * (Rows + Columns) * kStepBytes;
  }

  static QUANTC_GPU void multiply(Sums& sums, Stages& ring, int& stage, Range steps,
                                  int first_pixel) {
    for (int turn = 0; turn < steps.size(); ++turn, stage = Stages::after(stage)) {
      if constexpr (kArchitecture >= 80) await_copies<kAhead - 1>();
      if constexpr (!std::is_void_v<Prologue>)
        ring.template apply<Prologue>(stage, first_pixel, steps.begin + turn);
      synchronize_block();  // the oldest stage is whole, and all have left the one to fill next
      sums.multiply(Stages::quantized(stage), ring.weights(stage, turn), [&] { ring.fill_next(); });
    }
    sums.finish();
  }

  static QUANTC_GPU void run(const MmaConvParams& params, const Buffers& buffers, int block) {
    const LayerParams& p = params.layer;
    const auto [down, across] = params.blocks_across.divide(block);
    const auto [filters, split] = p.splits.divide(across);
    const auto [group, filter_block] = p.filter_blocks.divide(filters);
    const int steps = p.steps;
    const int stride = params.blocks_down.value();
    const TileColumn column{
        group,
        filter_block * Columns,
        {p.splits.divide(steps * split).quotient, p.splits.divide(steps * (split + 1)).quotient},
        (params.backwards ? params.tiles_down - 1 - down : down) * Rows,
        (params.backwards ? -stride : stride) * Rows,
        kTakesSeveral ? params.blocks_down.divide(params.tiles_down - 1 - down).quotient + 1 : 1};
    Stages ring(p, buffers, column);
    await_earlier_kernel();
    ring.fill_first(kAhead);

    int stage = 0;
    for (int tile = 0; tile < column.tiles; ++tile) {
      const int first_pixel = column.first_pixel + tile * column.stride;
      Sums sums;
      multiply(sums, ring, stage, column.steps, first_pixel);
      const int splits = p.splits.value();
      if (splits > 1 &&
          !gather_splits(sums.fragments, buffers, p.splits.divide(block).quotient, split, splits))
        return;
      const int thread = anew(thread_index());
      Epilogue<Out, Sums::kThreadRows, Sums::kSpan / 4 / kRun>::apply(
          p, buffers, column.group, column.first_filter + Sums::filter(thread),
          [&](int row) { return first_pixel + Sums::row(row, thread); },
          [&](int row, int i) { return sums.sum(row, i); });
    }
  }
};

/// It starts no more blocks than the device holds at once, unless each is to have only one tile.
template <int Rows, int Columns, int Width, class Out, class Prologue = void>
void mma_conv(const LayerParams& p, const Launch& launch) {
  const int tiles_down = ceil_div(p.patches.pixels, Rows);
  const int across = p.groups.value() * p.filter_blocks.value() * p.splits.value();
  if (tiles_down * across == 0) return;
  using Body = MmaConv<Rows, Columns, Width, Out, Prologue>;
  const Loaded<Body, MmaConvParams> kernel(launch);
  const int room = Body::kTakesSeveral ? kernel.blocks_at_once() / across : 0;
  const int down = p.splits.value() > 1 || room == 0 ? tiles_down : std::min(room, tiles_down);
  kernel.start({p, Divisor(across), Divisor(down), tiles_down, launch.backwards}, across * down);
}

}  // namespace QUANTC_KERNELS::cuda
