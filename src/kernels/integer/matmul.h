#pragma once

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"
#include "kernels/integer/multiply.h"
#include "kernels/integer/output.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

/// A batch of products of two quantized matrices. A task is one band of one product's rows. The
/// right factor is packed like weights, less 128, a block of columns at a time; each zero point is
/// then cancelled by the other factor's sums. A row of 16-bit values becomes two: its lower bytes,
/// and its upper ones.
///
///     scratch:  a block of weights, a term for each row, the rows as operands
struct IntMatMulParams {
  int rows;
  int depth;
  int columns;
  Strides left_batch;
  Strides right_batch;
  Strides output_batch;
  int left_stride;         ///< From row to row.
  int right_depth_stride;  ///< This or the next is 1.
  int right_column_stride;
  int output_stride;
  int left_zero_point;
  int right_zero_point;
  float multiplier;
  int bands;
  int terms_offset;  ///< In bytes.
  int operands_offset;
  int operand_stride;
  OutputParams output;

  int matrix(const Task& task) const { return task.index / bands; }
  Range band(const Task& task) const { return part_of(rows, task.index % bands, bands); }
  int left_offset(const Task& task) const {
    return left_batch.offset(matrix(task)) + band(task).begin * left_stride;
  }
  int output_offset(const Task& task) const {
    return output_batch.offset(matrix(task)) + band(task).begin * output_stride;
  }
};

template <class Isa>
struct RightBlock {
  static constexpr int kVectors = Isa::kTile.vectors;
  static constexpr int kWidth = kVectors * Isa::kLanes;
  using Weight = std::make_signed_t<typename Isa::Operand>;

  int steps;
  int first;
  int32_t terms[2][kWidth];  ///< For each byte of the left factor.
};

/// One step of operands of adjoining columns, in a lane each. Only `taken` of them exist.
template <class Isa>
QUANTC_INLINE typename Isa::Int gather_step(const uint8_t* from, int depth_stride, int taken) {
  typename Isa::Int lanes{};
  QUANTC_UNROLL for (int k = 0; k < Isa::kTile.depth; ++k) lanes =
      Isa::slide(lanes, from + (k < taken ? k : 0) * depth_stride);
  return lanes;
}

/// Every step of `count` columns whose own operands adjoin, in a lane each.
template <class Isa>
QUANTC_INLINE void transpose_columns(const uint8_t* from, int column_stride, int count, int steps,
                                     int32_t* to) {
  for (int lane = 0; lane < Isa::kLanes; ++lane) {
    const uint8_t* column = from + (lane < count ? lane : 0) * column_stride;
    for (int step = 0; step < steps; ++step, column += Isa::kTile.depth) {
      store(to + step * RightBlock<Isa>::kWidth + lane,
            Isa::kTile.widens() ? column[0] | column[1] << 16 : load<int32_t>(column));
    }
  }
}

template <class Isa>
__attribute__((noinline)) RightBlock<Isa> pack_right(const IntMatMulParams& params,
                                                     const uint8_t* right, int first,
                                                     int32_t* packed) {
  using Int = typename Isa::Int;
  using Operands = Vector<typename Isa::Operand, Isa::kLanes * Isa::kTile.depth>;
  constexpr int kDepth = Isa::kTile.depth;
  const IntMatMulParams p = params;
  RightBlock<Isa> block{ceil_div(p.depth, kDepth), first, {}};
  const auto ones = reinterpret_cast<Int>(Operands{} + 1);
  for (int lane = 0; lane < block.kWidth && first + lane < p.columns; lane += Isa::kLanes) {
    const uint8_t* from = right + (first + lane) * p.right_column_stride;
    auto sums = splat<Int>(p.depth * (128 - p.right_zero_point));
    if (p.right_column_stride != 1)
      transpose_columns<Isa>(from, p.right_column_stride, p.columns - first - lane, block.steps,
                             packed + lane);
    for (int step = 0; step < block.steps; ++step) {
      const int taken = std::min(kDepth, p.depth - step * kDepth);
      const Int quantized = p.right_column_stride != 1
                                ? load<Int>(packed + step * block.kWidth + lane)
                                : gather_step<Isa>(from + step * kDepth * p.right_depth_stride,
                                                   p.right_depth_stride, taken);
      const Int weights = reinterpret_cast<Int>(reinterpret_cast<Operands>(quantized) - 128) &
                          static_cast<int32_t>(UINT32_MAX >> (32 - 32 / kDepth * taken));
      store(packed + step * block.kWidth + lane, Isa::arranged(weights));
      sums = Isa::dot(sums, ones, weights);
    }
    for (int byte = 0; byte < 2; ++byte)
      store(block.terms[byte] + lane,
            sums * (Isa::kTile.operand_offset - (p.left_zero_point >> 8 * byte & 255)));
  }
  return block;
}

template <class Out, int Rows, int Bytes>
__attribute__((noinline)) void matmul_tiles(const IntMatMulParams& p, std::byte* scratch,
                                            const RightBlock<typename Out::Isa>& block, Range band,
                                            typename Out::Stored* output) {
  using Isa = typename Out::Isa;
  using Int = typename Isa::Int;
  constexpr int kVectors = RightBlock<Isa>::kVectors;
  const auto* weights = reinterpret_cast<const typename RightBlock<Isa>::Weight*>(scratch);
  const auto* terms = reinterpret_cast<const int32_t*>(scratch + p.terms_offset);
  const auto* operands =
      reinterpret_cast<const typename Isa::Operand*>(scratch + p.operands_offset);
  const OutputParams format = p.output;
  const float multiplier = p.multiplier;
  const int stride = p.output_stride;
  const int valid = p.columns - block.first;
  output += block.first;
  for (int first = band.begin; first < band.end; first += Rows) {
    Int sums[Rows * Bytes][kVectors];
    const typename Isa::Operand* rows[Rows * Bytes];
    QUANTC_UNROLL for (int r = 0; r < Rows * Bytes; ++r) {
      rows[r] = operands + (first * Bytes + r) * p.operand_stride;
      QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
          Isa::wrapping_add(load<Int>(block.terms[r % Bytes] + v * Isa::kLanes),
                            splat<Int>(terms[first * Bytes + r]));
    }
    Prefetcher<Isa> idle(weights, 0, 1);
    multiply_tile<Isa>(sums, rows, 0, weights, block.steps, idle);
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      typename Isa::Float values[kVectors];
      QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) values[v] =
          (Bytes == 1 ? Isa::to_float(sums[r][v])
                      : Isa::joined(sums[(r + 1) * Bytes - 1][v], sums[r * Bytes][v])) *
          multiplier;
      Out::write(format, values, output + (first + r) * stride, valid);
    }
  }
}

/// Makes the `row`-th row of operands, with its term.
template <class Isa, class Left>
QUANTC_INLINE void stage_left_row(const IntMatMulParams& p, const Task& task, const Left* left,
                                  int row) {
  using Operand = typename Isa::Operand;
  constexpr int kBytes = sizeof(Left);
  constexpr int kOffset = Isa::kTile.operand_offset;
  const int depth = p.depth;
  QUANTC_UNROLL for (int byte = 0; byte < kBytes; ++byte) {
    Operand* operands =
        task.scratch_as<Operand>(p.operands_offset) + (row * kBytes + byte) * p.operand_stride;
    if constexpr (kBytes == 1) {
      copy_operands<Isa>(operands, left, depth);
    } else {
      for (int k = 0; k < depth; ++k)
        operands[k] = static_cast<Operand>((left[k] >> 8 * byte & 255) - kOffset);
    }
    int sum = -depth * kOffset;
    for (int k = 0; k < depth; ++k) sum += left[k] >> 8 * byte & 255;
    task.scratch_as<int32_t>(p.terms_offset)[row * kBytes + byte] =
        sum * (128 - p.right_zero_point);
  }
}

/// `left` and `output` are at the task's band; `right` is the whole batch.
template <class Out, class Left>
void multiply_band(const IntMatMulParams& p, const Task& task, const Left* left,
                   const uint8_t* right, typename Out::Stored* output) {
  using Isa = typename Out::Isa;
  constexpr int kBytes = sizeof(Left);
  const int rows = p.band(task).size();
  for (int r = 0; r < rows; ++r, left += p.left_stride) stage_left_row<Isa>(p, task, left, r);
  right += p.right_batch.offset(p.matrix(task));
  for (int first = 0; first < p.columns; first += RightBlock<Isa>::kWidth) {
    const RightBlock<Isa> block = pack_right<Isa>(p, right, first, task.scratch_as<int32_t>());
    for_each_tile_height<Isa::kTile.rows / kBytes>(rows, [&](auto height, Range band) {
      matmul_tiles<Out, height(), kBytes>(p, task.scratch, block, band, output);
    });
  }
}

template <class Out, class Left>
void int_matmul(const IntMatMulParams& p, const Task& task) {
  multiply_band<Out>(p, task, task.input<Left>(0) + p.left_offset(task), task.input<uint8_t>(1),
                     task.output<typename Out::Stored>() + p.output_offset(task));
}

}  // namespace QUANTC_KERNELS
