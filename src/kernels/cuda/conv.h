#pragma once

#include "kernels/cuda/epilogue.h"
#include "kernels/cuda/tile.h"

// A convolution as a product whose left factor is gathered on the way to shared memory: rows are
// output pixels, columns are filters. The weights are [group][step][column][kStepBytes].

namespace QUANTC_KERNELS::cuda {

/// A thread's share of the copies that fill a stage. The input is aligned to `Width` bytes.
template <int Rows, int Columns, int Width>
class StageFiller {
 public:
  QUANTC_GPU StageFiller(const LayerParams& p, const Buffers& buffers, int first_pixel, int group,
                         int first_filter)
      : p_(p),
        input_(buffers.input<uint8_t>(kData) + group * p.group_channels),
        padding_(buffers.input<uint8_t>(kPadding)),
        weights_(buffers.input<uint8_t>(kWeights) +
                 (ptrdiff_t{group} * p.steps * p.padded_filters + first_filter) * kStepBytes),
        columns_(lesser(Columns, p.padded_filters - first_filter)) {
    QUANTC_UNROLL for (int i = 0; i < kPasses; ++i) corners_[i] =
        p.patches.corner(first_pixel + i * kRowsAtOnce + thread_index() / kCopiesInRow);
  }

  QUANTC_GPU void fill(uint8_t* stage, int step) const {
    const int byte = thread_index() % kCopiesInRow * Width;
    const auto [index, channel] = p_.tap_length.divide(step * kStepBytes + byte);
    Position tap = p_.patches.tap(index);
    tap.offset += channel;
    uint8_t* to = stage + swizzled(thread_index() / kCopiesInRow, byte);
    QUANTC_UNROLL for (int i = 0; i < kPasses; ++i) copy<Width>(
        to + i * kRowsAtOnce * kStepBytes, p_.patches.source(input_, padding_, corners_[i], tap));

    // Columns past the last keep stale bytes, whose sums nobody reads.
    const uint8_t* weights = weights_ + ptrdiff_t{step} * p_.padded_filters * kStepBytes;
    QUANTC_UNROLL for (int first = 0; first < Columns * 4; first += kBlockThreads) {
      const int piece = first + thread_index();
      if (piece < columns_ * 4)
        copy<16>(stage + swizzled(Rows + piece / 4, piece % 4 * 16), weights + piece * 16);
    }
  }

 private:
  static constexpr int kCopiesInRow = kStepBytes / Width;
  static constexpr int kRowsAtOnce = kBlockThreads / kCopiesInRow;
  static constexpr int kPasses = Rows / kRowsAtOnce;

  template <int Bytes>
  static QUANTC_GPU void copy(uint8_t* to, const uint8_t* from) {
    if constexpr (kArchitecture >= 80) {
      copy_async<Bytes>(to, from);
    } else {
      store_aligned(to, load_aligned<Words<Bytes / 4>>(from));
    }
  }

  const LayerParams& p_;
  const uint8_t* input_;
  const uint8_t* padding_;
  const uint8_t* weights_;
  int columns_;
  Position corners_[kPasses];
};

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

template <int Rows, int Columns>
inline constexpr int kStagesOf = lesser(6, (48 << 10) / Tile<Rows, Columns>::kStageBytes);

template <int Rows, int Columns, int Width, class Out>
struct MmaConv
    : Kernel<kBlockThreads, kStagesOf<Rows, Columns> * Tile<Rows, Columns>::kStageBytes> {
  using Sums = Tile<Rows, Columns>;
  static constexpr int kStages = kStagesOf<Rows, Columns>;

  /// While one stage is multiplied, the copies into all the others are on their way.
  static QUANTC_GPU void multiply(Sums& sums, const StageFiller<Rows, Columns, Width>& filler,
                                  Range steps) {
    int filled = steps.begin;
    int free = 0;
    const auto fill_next = [&] {
      if (filled < steps.end) filler.fill(shared_memory() + free * Sums::kStageBytes, filled);
      if constexpr (kArchitecture >= 80) commit_copies();  // an empty group keeps the count
      ++filled;
      free = free == kStages - 1 ? 0 : free + 1;
    };
    for (int i = 0; i < kStages - 1; ++i) fill_next();
    for (int left = steps.size(); left > 0; --left) {
      if constexpr (kArchitecture >= 80) await_copies<kStages - 2>();
      synchronize_block();  // the oldest stage is whole, and all have left the one before it
      fill_next();
      sums.multiply(shared_memory() + free * Sums::kStageBytes);
    }
  }

  static QUANTC_GPU void run(const LayerParams& p, const Buffers& buffers, int block) {
    const auto [tile, split] = p.splits.divide(block);
    const auto [rest, across] = p.filter_blocks.divide(tile);
    const auto [down, group] = p.groups.divide(rest);
    const int first_pixel = down * Rows;
    const Range steps{p.splits.divide(p.steps * split).quotient,
                      p.splits.divide(p.steps * (split + 1)).quotient};
    Sums sums;
    multiply(sums, {p, buffers, first_pixel, group, across * Columns}, steps);
    const int splits = p.splits.value();
    if (splits > 1 && !gather_splits(sums.fragments, buffers, tile, split, splits)) return;

    const int filter = across * Columns + Sums::filter();
    if (filter >= p.group_filters) return;
    const Epilogue<Out> epilogue(p, buffers, group, filter);
    const int rows = p.patches.pixels() - first_pixel;
    sums.for_each_row([&](int row, const Run<uint32_t>& run) {
      if (row < rows) epilogue.finish(run, first_pixel + row);
    });
  }
};

template <int Rows, int Columns, int Width, class Out>
void mma_conv(const LayerParams& p, const Launch& launch) {
  start<MmaConv<Rows, Columns, Width, Out>>(p, launch.step.tasks, launch);
}

}  // namespace QUANTC_KERNELS::cuda
