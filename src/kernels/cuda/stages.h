#pragma once

#include "kernels/cuda/prologue.h"
#include "kernels/cuda/tile.h"

// The ring of stages in shared memory through which a convolution's factors reach its tile.

namespace QUANTC_KERNELS::cuda {

/// As many as let two blocks share a multiprocessor, so that one multiplies while the other stores.
/// Code for sm_90 may run on later devices, which have no more shared memory than an sm_86.
constexpr int ring_stages(int architecture, int rows_and_columns) {
  const int kilobytes = architecture < 80 ? 48 : architecture == 80 || architecture == 87 ? 81 : 49;
  return (kilobytes << 10) / (rows_and_columns * kStepBytes);
}

/// The largest tile leaves no registers for the next one's copies beside its epilogue.
constexpr bool takes_several_tiles(int rows, int columns) { return rows * columns < 128 * 128; }

/// The tiles that one block takes: every `stride`-th of a column of them.
struct TileColumn {
  int group;
  int first_filter;
  Range steps;
  int first_pixel;
  int stride;  ///< In pixels; negative to go backwards.
  int tiles;
};

/// A thread's share of the copies into the ring. They run ahead of the products, from one tile on
/// into the next. The input is aligned to `Width` bytes.
template <int Rows, int Columns, int Width>
class Ring {
 public:
  static constexpr int kStages = ring_stages(kArchitecture, Rows + Columns);

  /// Reads only weights, which no kernel writes.
  QUANTC_GPU Ring(const LayerParams& p, const Buffers& buffers, const TileColumn& column)
      : p_(p), buffers_(buffers), column_(column), step_(column.steps.begin) {
    if (!keeps_weights()) return;
    for (int i = 0; i < column.steps.size(); ++i) copy_weights(i, column.steps.begin + i);
  }

  static QUANTC_GPU int after(int stage) { return stage == kStages - 1 ? 0 : stage + 1; }

  static QUANTC_GPU uint8_t* quantized(int stage) {
    return shared_memory() + stage * Rows * kStepBytes;
  }

  /// For a tile's `turn`-th step, whose quantized values are in `stage`.
  QUANTC_GPU const uint8_t* weights(int stage, int turn) const {
    return weights_in(keeps_weights() ? turn : stage);
  }

  /// Once the kernel before this one has ended.
  QUANTC_GPU void fill_first(int stages) {
    start_tile();
    QUANTC_ROLLED for (int i = 0; i < stages; ++i) fill_next();
  }

  QUANTC_GPU void fill_next() {
    if (tile_ < column_.tiles) {
      if (--steps_in_tap_ <= 0) start_tap();
      copy_data();
      tap_offset_ += kStepBytes;
      if (!keeps_weights()) copy_weights(stage_, step_);
      stage_ = after(stage_);
      if (++step_ == column_.steps.end) {
        step_ = column_.steps.begin;
        if (++tile_ < column_.tiles && takes_several_tiles(Rows, Columns)) start_tile();
      }
    }
    if constexpr (kArchitecture >= 80) commit_copies();  // an empty group keeps the count
  }

  /// To what this thread has copied into a stage, once that has landed.
  template <class Prologue>
  QUANTC_GPU void apply(int stage, int first_pixel, int step) const {
    const int row = anew(thread_index()) / kCopiesInRow;
    const int channel = p_.tap_length.divide(step * kStepBytes + own_byte()).remainder;
    uint8_t* own = quantized(stage) + swizzled(row, own_byte());
    QUANTC_ROLLED for (int i = 0; i < kPasses; ++i, own += kRowsAtOnce * kStepBytes) {
      store_aligned(own, through<Prologue>(p_, buffers_, first_pixel + row + i * kRowsAtOnce,
                                           channel, load_aligned<Words<Width / 4>>(own)));
    }
  }

 private:
  static constexpr int kCopiesInRow = kStepBytes / Width;
  static constexpr int kRowsAtOnce = kBlockThreads / kCopiesInRow;
  static constexpr int kPasses = Rows / kRowsAtOnce;

  static QUANTC_GPU uint8_t* weights_in(int stage) {
    return quantized(kStages) + stage * Columns * kStepBytes;
  }

  /// Weights that fit the ring stay there for all of the block's tiles.
  QUANTC_GPU bool keeps_weights() const {
    return takes_several_tiles(Rows, Columns) && column_.steps.size() <= kStages;
  }

  QUANTC_GPU void start_tile() {
    steps_in_tap_ = 0;
    const int first_pixel = column_.first_pixel + tile_ * column_.stride;
    const int thread = anew(thread_index());
    QUANTC_UNROLL for (int i = 0; i < kPasses; ++i) corners_[i] =
        p_.patches.corner(first_pixel + i * kRowsAtOnce + thread / kCopiesInRow);
    if (buffers_.inputs[kResidual] == nullptr) return;
    constexpr int kPieceBytes = 64;
    constexpr int kPieces = ceil_div(Columns, kPieceBytes);
    QUANTC_UNROLL for (int first = 0; first < Rows * kPieces; first += kBlockThreads) {
      const int piece = first + thread;
      const int pixel = first_pixel + piece / kPieces;
      const int filter = column_.first_filter + piece % kPieces * kPieceBytes;
      if (piece < Rows * kPieces && pixel < p_.patches.pixels && filter < p_.group_filters)
        prefetch(buffers_.input<uint8_t>(kResidual) +
                 ptrdiff_t{pixel} * p_.epilogue.residual_stride + column_.group * p_.group_filters +
                 filter);
    }
  }

  static QUANTC_GPU int own_byte() { return thread_index() % kCopiesInRow * Width; }

  QUANTC_GPU void start_tap() {
    const int length = p_.tap_length.value();
    steps_in_tap_ = (length - p_.tap_length.divide(step_ * kStepBytes).remainder) / kStepBytes;
    const auto [index, channel] = p_.tap_length.divide(step_ * kStepBytes + own_byte());
    const Position tap = p_.patches.tap(index);
    tap_offset_ = tap.offset + column_.group * p_.group_channels + channel;
    inside_ = 0;
    QUANTC_UNROLL for (int i = 0; i < kPasses; ++i) inside_ |=
        p_.patches.is_inside(corners_[i], tap) ? 1U << i : 0;
  }

  QUANTC_GPU void copy_data() const {
    uint8_t* to = quantized(stage_) + swizzled(thread_index() / kCopiesInRow, own_byte());
    const auto* data = buffers_.input<uint8_t>(kData);
    const auto* padding = buffers_.input<uint8_t>(kPadding);
    QUANTC_UNROLL for (int i = 0; i < kPasses; ++i)
        copy<Width>(to + i * kRowsAtOnce * kStepBytes,
                    (inside_ & 1U << i) != 0 ? data + (corners_[i].offset + tap_offset_) : padding);
  }

  QUANTC_GPU void copy_weights(int stage, int step) const {
    constexpr int kPieces = kStepBytes / 16;
    constexpr int kSpan = filter_span(Rows, Columns);
    const unsigned column = static_cast<unsigned>(thread_index()) / kPieces;
    const unsigned byte = static_cast<unsigned>(thread_index()) % kPieces * 16;
    if (Columns * kPieces < kBlockThreads && column >= Columns) return;
    const uint32_t offset = ((column_.group * p_.steps + step) * p_.padded_filters +
                             column_.first_filter + filter_in_column(column, kSpan)) *
                                kStepBytes +
                            byte;
    const uint8_t* from = buffers_.input<uint8_t>(kWeights) + offset;
    uint8_t* to = weights_in(stage) + swizzled(column, byte);
    QUANTC_UNROLL for (int first = 0; first < Columns; first += kBlockThreads / kPieces)
        copy<16>(to + first * kStepBytes, from + filter_in_column(first, kSpan) * kStepBytes);
  }

  template <int Bytes>
  static QUANTC_GPU void copy(uint8_t* to, const uint8_t* from) {
    if constexpr (kArchitecture >= 80) {
      copy_async<Bytes>(to, from);
    } else {
      store_aligned(to, load_aligned<Words<Bytes / 4>>(from));
    }
  }

  const LayerParams& p_;
  const Buffers& buffers_;
  TileColumn column_;
  int step_;  ///< These three are of the next copies.
  int tile_ = 0;
  int stage_ = 0;
  int steps_in_tap_ = 0;  ///< Until some thread reaches another.
  uint32_t tap_offset_ = 0;
  uint32_t inside_ = 0;  ///< A bit for each corner whose tap is not padding.
  Position corners_[kPasses] = {};
};

}  // namespace QUANTC_KERNELS::cuda
