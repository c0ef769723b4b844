#pragma once

#include "kernels/cuda/tile.h"
#include "kernels/integer/matmul.h"

namespace QUANTC_KERNELS::cuda {

inline constexpr int kProductSide = 64;
/// The right factor's rows of kStepBytes, those of each of the left one's bytes, and a term for
/// each row.
inline constexpr int kProductRows = 3 * kProductSide;
inline constexpr int kProductBytes = kProductRows * (kStepBytes + 4);

/// A block's square of a product of two quantized matrices, with any strides. The right factor is
/// staged less 128, and each zero point is cancelled by the other factor's sums. A thread has two
/// rows of one run of columns.
template <class Left>
class ProductTile {
 public:
  using Sums = WarpTile<kProductSide, kProductSide>;

  /// Where one byte of the left factor's values is staged.
  static QUANTC_GPU uint8_t* left(int byte) {
    return shared_memory() + (1 + byte) * kProductSide * kStepBytes;
  }

  /// One step along the depth. `rows` and `depth` are what the matrix has from `first` on.
  static QUANTC_GPU void stage_left(const Left* first, int stride, int rows, int depth) {
    const int row = thread_index() / 4;
    const int k = thread_index() % 4 * 16;
    const auto* from = reinterpret_cast<const uint8_t*>(first + lesser(row, rows - 1) * stride + k);
    QUANTC_UNROLL for (int byte = 0; byte < kBytes; ++byte)
        store_aligned(left(byte) + swizzled(row, k), gather(from + byte, kBytes, depth - k, 0));
  }

  static QUANTC_GPU void stage_right(const IntMatMulParams& p, const uint8_t* matrix,
                                     int first_column, int first_k) {
    const int row = thread_index() % kProductSide;
    const int k = thread_index() / kProductSide * 16;
    const int column = lesser(first_column + filter_in_column(row, Sums::kSpan), p.columns - 1);
    store_aligned(shared_memory() + swizzled(row, k),
                  gather(matrix + column * p.right_column_stride +
                             ptrdiff_t{first_k + k} * p.right_depth_stride,
                         p.right_depth_stride, p.depth - first_k - k, 128));
  }

  /// Adds the staged step. The next one may be staged at once.
  QUANTC_GPU void add_step() {
    synchronize_block();
    QUANTC_UNROLL for (int byte = 0; byte < kBytes; ++byte) {
      sums_[byte].multiply(left(byte), shared_memory(), [] {});
      sums_[byte].finish();
    }
    if (has_row()) add_own_row();
    synchronize_block();
  }

  /// After the last step.
  QUANTC_GPU void finish(const IntMatMulParams& p) const {
    const int row = thread_index();
    const uint32_t right_offset = 128 - p.right_zero_point;
    if (row < kProductSide) {
      terms()[filter_in_column(row, Sums::kSpan)] = row_sum_ + p.depth * right_offset;
    } else if (has_row()) {
      terms()[row] = row_sum_ * right_offset;
    }
    synchronize_block();
  }

  /// All of the above, for two of the batch's matrices in memory.
  QUANTC_GPU void multiply(const IntMatMulParams& p, const Left* left_matrix,
                           const uint8_t* right_matrix, int first_row, int first_column) {
    for (int k = 0; k < p.depth; k += kStepBytes) {
      stage_left(left_matrix + first_row * p.left_stride + k, p.left_stride, p.rows - first_row,
                 p.depth - k);
      stage_right(p, right_matrix, first_column, k);
      add_step();
    }
    finish(p);
  }

  /// In the thread's `row`-th row and `i`-th column, until the block's next product.
  QUANTC_GPU float result(const IntMatMulParams& p, int row, int i) {
    const auto sum_of = [&](int byte) {
      const uint32_t zero_point = p.left_zero_point >> 8 * byte & 255;
      return static_cast<int32_t>(sums_[byte].sum(row, i) +
                                  terms()[(1 + byte) * kProductSide + Sums::row(row)] -
                                  zero_point * terms()[Sums::filter() + i]);
    };
    return (kBytes == 1 ? static_cast<float>(sum_of(0)) : joined(sum_of(kBytes - 1), sum_of(0))) *
           p.multiplier;
  }

  template <class Out>
  QUANTC_GPU void write(const IntMatMulParams& p, typename Out::Stored* matrix, int first_row,
                        int first_column) {
    const int column = first_column + Sums::filter();
    QUANTC_UNROLL for (int own = 0; own < Sums::kThreadRows; ++own) {
      const int row = first_row + Sums::row(own);
      if (row >= p.rows) continue;
      Out::write(p.output, matrix + row * p.output_stride + column, p.columns - column,
                 [&](int i) { return result(p, own, i); });
    }
  }

 private:
  static constexpr int kBytes = sizeof(Left);

  static QUANTC_GPU uint32_t* terms() {
    return reinterpret_cast<uint32_t*>(shared_memory() + kProductRows * kStepBytes);
  }

  /// A thread sums the staged row of its own number.
  static QUANTC_GPU bool has_row() { return thread_index() < (1 + kBytes) * kProductSide; }

  QUANTC_GPU void add_own_row() {
    constexpr uint32_t kOnes = 0x01010101;
    const int row = thread_index();
    QUANTC_UNROLL for (int byte = 0; byte < kStepBytes; byte += 16) {
      const auto words = load_aligned<Words<4>>(shared_memory() + swizzled(row, byte));
      QUANTC_UNROLL for (const uint32_t word : words.at) row_sum_ =
          row < kProductSide ? dp4a(kOnes, word, row_sum_) : dp4a(word, kOnes, row_sum_);
    }
  }

  /// Sixteen bytes that lie `stride` apart, each XORed with `flip`; zeros after the first `valid`.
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

  Sums sums_[kBytes];
  uint32_t row_sum_ = 0;
};

/// One of the squares of a batch of results.
struct ProductSquare {
  int matrix;
  int first_row;
  int first_column;

  static int count(const IntMatMulParams& p) {
    return p.output_batch.count() * ceil_div(p.rows, kProductSide) *
           ceil_div(p.columns, kProductSide);
  }

  static QUANTC_GPU ProductSquare of(const IntMatMulParams& p, int block) {
    const int across = ceil_div(p.columns, kProductSide);
    const int down = ceil_div(p.rows, kProductSide);
    return {block / across / down, block / across % down * kProductSide,
            block % across * kProductSide};
  }
};

}  // namespace QUANTC_KERNELS::cuda
