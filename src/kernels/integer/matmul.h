#pragma once

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"
#include "kernels/integer/factors.h"
#include "kernels/integer/output.h"

namespace QUANTC_KERNELS {

/// A batch of products of two quantized matrices. A task is one band of one product's rows, and
/// packs the right factor a block of columns at a time.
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

/// From column `first` on.
constexpr RightFactor right_factor_of(const IntMatMulParams& p, const uint8_t* matrix, int first) {
  return {matrix + first * p.right_column_stride,
          p.right_depth_stride,
          p.right_column_stride,
          p.depth,
          p.columns - first,
          p.right_zero_point};
}

/// Stores `valid` columns of a block.
template <class Out, int Bytes, class Isa, int Vectors>
void write_product(const IntMatMulParams& p, const LeftRows<Isa>& left, int rows,
                   const RightBlock<Isa, Vectors>& block, int valid, typename Out::Stored* output) {
  multiply_rows<Bytes>(
      left, {0, rows}, block,
      [ format = p.output, multiplier = p.multiplier, stride = p.output_stride, valid,
        output ](int row, const auto* sums) __attribute__((always_inline)) {
        typename Isa::Float values[Vectors];
        QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) values[v] =
            (Bytes == 1 ? Isa::to_float(sums[0][v]) : Isa::joined(sums[Bytes - 1][v], sums[0][v])) *
            multiplier;
        Out::write(format, values, output + row * stride, valid);
      });
}

template <class Out, class Left>
void int_matmul(const IntMatMulParams& p, const Task& task) {
  using Isa = typename Out::Isa;
  constexpr int kBytes = sizeof(Left);
  constexpr int kVectors = Isa::kTile.vectors;
  const int rows = p.band(task).size();
  const LeftRows<Isa> left =
      stage_left<Isa>(task.input<Left>(0) + p.left_offset(task), p.left_stride, rows, p.depth,
                      p.operand_stride, task.scratch_as<typename Isa::Operand>(p.operands_offset),
                      task.scratch_as<int32_t>(p.terms_offset));
  const uint8_t* right = task.input<uint8_t>(1) + p.right_batch.offset(p.matrix(task));
  for (int first = 0; first < p.columns; first += kVectors * Isa::kLanes) {
    const auto block = pack_right<Isa, kVectors>(right_factor_of(p, right, first),
                                                 p.left_zero_point, task.scratch_as<int32_t>());
    write_product<Out, kBytes>(p, left, rows, block, p.columns - first,
                               task.output<typename Out::Stored>() + p.output_offset(task) + first);
  }
}

}  // namespace QUANTC_KERNELS
