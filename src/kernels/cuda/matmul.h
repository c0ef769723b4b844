#pragma once

#include "kernels/cuda/output.h"
#include "kernels/cuda/tile.h"
#include "kernels/integer/matmul.h"

namespace QUANTC_KERNELS::cuda {

/// A batch of products of two quantized matrices, with any strides; a block has one tile of one.
/// The right factor is staged less 128, and each zero point is cancelled by the other factor's
/// sums. Of 16-bit values, eight rows of lower bytes and eight of upper ones take turns, so that a
/// thread has both.
template <class Out, class Left>
struct IntMatMul : Kernel<kBlockThreads, 128 * kStepBytes> {
  static constexpr int kSide = 64;
  static constexpr int kBytes = sizeof(Left);
  static constexpr int kRows = kSide / kBytes;
  using Sums = WarpTile<kSide, kSide>;

  static QUANTC_GPU int row_of(int staged) { return staged / (8 * kBytes) * 8 + staged % 8; }
  static QUANTC_GPU int byte_of(int staged) { return staged / 8 % kBytes; }

  /// Sixteen quantized values that lie `stride` apart, each XORed with `flip`; zeros after the
  /// first `valid`.
  static QUANTC_GPU Words<4> gather(const uint8_t* from, int stride, int valid, uint32_t flip) {
    Words<4> words{};
    if (stride == 1 && valid >= 16 && is_aligned_for<Words<4>>(from)) {
      words = load_aligned<Words<4>>(from);
      QUANTC_UNROLL for (uint32_t& word : words.at) word ^= flip * 0x01010101;
    } else {
      QUANTC_UNROLL for (int i = 0; i < 16; ++i) {
        if (i < valid) words.at[i / 4] |= (from[i * stride] ^ flip) << i % 4 * 8;
      }
    }
    return words;
  }

  /// Adds one of the stage's rows, of either factor, to `sum`.
  static QUANTC_GPU uint32_t add_row(const uint8_t* stage, int row, uint32_t sum) {
    constexpr uint32_t kOnes = 0x01010101;
    QUANTC_UNROLL for (int byte = 0; byte < kStepBytes; byte += 16) {
      const auto words = load_aligned<Words<4>>(stage + swizzled(row, byte));
      QUANTC_UNROLL for (const uint32_t word : words.at) sum =
          row < kSide ? dp4a(word, kOnes, sum) : dp4a(kOnes, word, sum);
    }
    return sum;
  }

  static QUANTC_GPU void run(const IntMatMulParams& p, const Buffers& buffers, int block) {
    const int across = ceil_div(p.columns, kSide);
    const int down = ceil_div(p.rows, kRows);
    const int first_column = block % across * kSide;
    const int first_row = block / across % down * kRows;
    const int matrix = block / across / down;
    const int thread = thread_index();
    const uint8_t* left = reinterpret_cast<const uint8_t*>(
                              buffers.input<Left>(0) + p.left_batch.offset(matrix) +
                              lesser(first_row + row_of(thread / 4), p.rows - 1) * p.left_stride) +
                          byte_of(thread / 4);
    const uint8_t* right =
        buffers.input<uint8_t>(1) + p.right_batch.offset(matrix) +
        lesser(first_column + filter_in_column(thread % kSide, Sums::kSpan), p.columns - 1) *
            p.right_column_stride;
    uint8_t* stage = shared_memory();
    Sums sums;
    uint32_t own_sum = 0;
    for (int first = 0; first < p.depth; first += kStepBytes) {
      const int k = first + thread % 4 * 16;
      const int j = first + thread / kSide * 16;
      store_aligned(stage + swizzled(thread / 4, k - first),
                    gather(left + k * kBytes, kBytes, p.depth - k, 0));
      store_aligned(stage + swizzled(kSide + thread % kSide, j - first),
                    gather(right + ptrdiff_t{j} * p.right_depth_stride, p.right_depth_stride,
                           p.depth - j, 128));
      synchronize_block();
      sums.multiply(stage, stage + kSide * kStepBytes);
      if (thread < 2 * kSide) own_sum = add_row(stage, thread, own_sum);
      synchronize_block();
    }

    auto* terms = reinterpret_cast<uint32_t*>(stage);
    const uint32_t right_offset = 128 - p.right_zero_point;
    if (thread < kSide) {
      terms[thread] = own_sum * right_offset;
    } else if (thread < 2 * kSide) {
      terms[filter_in_column(thread, Sums::kSpan)] = own_sum + p.depth * right_offset;
    }
    synchronize_block();
    const int column = first_column + Sums::filter();
    auto* output = buffers.output<typename Out::Stored>() + p.output_batch.offset(matrix) + column;
    const auto sum_of = [&](int own, int i) {
      const uint32_t zero_point = p.left_zero_point >> own % kBytes * 8 & 255;
      return static_cast<int32_t>(sums.sum(own, i) + terms[Sums::row(own)] -
                                  zero_point * terms[kSide + Sums::filter() + i]);
    };
    QUANTC_UNROLL for (int own = 0; own < Sums::kThreadRows; own += kBytes) {
      const int row = first_row + row_of(Sums::row(own));
      if (row >= p.rows) continue;
      Out::write(p.output, output + row * p.output_stride, p.columns - column, [&](int i) {
        return (kBytes == 1 ? static_cast<float>(sum_of(own, i))
                            : joined(sum_of(own + kBytes - 1, i), sum_of(own, i))) *
               p.multiplier;
      });
    }
  }
};

template <class Out, class Left>
void int_matmul(const IntMatMulParams& p, const Launch& launch) {
  using Body = IntMatMul<Out, Left>;
  start<Body>(
      p, p.output_batch.count() * ceil_div(p.rows, Body::kRows) * ceil_div(p.columns, Body::kSide),
      launch);
}

}  // namespace QUANTC_KERNELS::cuda
