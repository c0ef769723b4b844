#pragma once

#include "kernels/common/task.h"
#include "kernels/generic/strides.h"
#include "kernels/integer/multiply.h"
#include "kernels/integer/output.h"
#include "kernels/integer/staging.h"

namespace QUANTC_KERNELS {

/// A batch of products of two matrices of codes. A task is one band of one product's rows. The
/// right factor is packed like weights, less 128, a block of columns at a time; each zero point is
/// then cancelled by the other factor's sums.
///
///     scratch:  a block of weights, a term for each row, the rows as operands
struct IntMatMulParams {
  int rows;
  int depth;
  int columns;
  Strides left_batch;
  Strides right_batch;
  int left_step;  ///< From row to row.
  int right_depth_step;
  int right_column_step;
  int output_step;
  int left_zero_point;
  int right_zero_point;
  float multiplier;
  int bands;
  int terms_offset;  ///< In bytes.
  int operands_offset;
  int operand_step;
  OutputParams output;
};

inline constexpr int kMatMulVectors = 2;

template <class Isa>
struct RightBlock {
  static constexpr int kWidth = kMatMulVectors * Isa::kLanes;

  const int8_t* weights;
  int steps;
  int first;
  int32_t terms[kWidth];
};

template <class Isa>
RightBlock<Isa> pack_right(const IntMatMulParams& p, const uint8_t* right, int first,
                           int8_t* packed) {
  constexpr int kDepth = Isa::kTile.depth;
  constexpr int kWidth = RightBlock<Isa>::kWidth;
  const int depth = p.depth;
  const int width = std::min(kWidth, p.columns - first);
  const ptrdiff_t column_step = p.right_column_step;
  RightBlock<Isa> block{packed, ceil_div(depth, kDepth), first, {}};
  std::memset(packed, 0, static_cast<size_t>(block.steps) * kWidth * kDepth);
  for (int k = 0; k < depth; ++k) {
    const uint8_t* from = right + k * p.right_depth_step + first * column_step;
    int8_t* to = packed + k / kDepth * kWidth * kDepth + k % kDepth;
    for (int j = 0; j < width; ++j)
      to[j * kDepth] = static_cast<int8_t>(from[j * column_step] ^ 128);
  }
  const auto ones = splat<typename Isa::Int>(Isa::kTile.widens() ? 0x00010001 : 0x01010101);
  for (int v = 0; v < kMatMulVectors; ++v) {
    auto sums = splat<typename Isa::Int>(depth * (128 - p.right_zero_point));
    for (int step = 0; step < block.steps; ++step)
      sums = Isa::dot(sums, ones,
                      Isa::load_weights(packed + (step * kWidth + v * Isa::kLanes) * kDepth));
    store(block.terms + v * Isa::kLanes, sums * -p.left_zero_point);
  }
  return block;
}

template <class Out, int Rows>
__attribute__((noinline)) void matmul_tile(const IntMatMulParams& p, const Task& task,
                                           const RightBlock<typename Out::Isa>& block,
                                           int first_row, typename Out::Stored* output) {
  using Isa = typename Out::Isa;
  using Int = typename Isa::Int;
  constexpr int kVectors = kMatMulVectors;
  Int sums[Rows][kVectors];
  const typename Isa::Operand* rows[Rows];
  QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
    rows[r] = task.scratch_as<typename Isa::Operand>(p.operands_offset) +
              (first_row + r) * p.operand_step;
    const auto term = splat<Int>(task.scratch_as<int32_t>(p.terms_offset)[first_row + r]);
    QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[r][v] = Isa::wrapping_add(load<Int>(block.terms + v * Isa::kLanes), term);
    }
  }
  Prefetcher idle(block.weights, 0, 1);
  multiply_tile<Isa>(sums, rows, 0, block.weights, block.steps, idle);
  const OutputParams format = p.output;
  const float multiplier = p.multiplier;
  const int step = p.output_step;
  const int valid = p.columns - block.first;
  output += first_row * step + block.first;
  QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
    typename Isa::Float values[kVectors];
    QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) values[v] =
        Isa::to_float(sums[r][v]) * multiplier;
    Out::write(format, values, output + r * step, valid);
  }
}

template <class Out>
void int_matmul(const IntMatMulParams& p, const Task& task) {
  using Isa = typename Out::Isa;
  const int matrix = task.index / p.bands;
  const Range rows = part_of(p.rows, task.index % p.bands, p.bands);
  const int depth = p.depth;
  for (int r = 0; r < rows.size(); ++r) {
    const uint8_t* left =
        task.input<uint8_t>(0) + p.left_batch.offset(matrix) + (rows.begin + r) * p.left_step;
    copy_operands<Isa>(
        task.scratch_as<typename Isa::Operand>(p.operands_offset) + r * p.operand_step, left,
        depth);
    int sum = 0;
    for (int k = 0; k < depth; ++k) sum += left[k];
    task.scratch_as<int32_t>(p.terms_offset)[r] = sum * (128 - p.right_zero_point);
  }
  auto* output =
      task.output<typename Out::Stored>() + (matrix * p.rows + rows.begin) * p.output_step;
  for (int first = 0; first < p.columns; first += RightBlock<Isa>::kWidth) {
    const RightBlock<Isa> block = pack_right<Isa>(
        p, task.input<uint8_t>(1) + p.right_batch.offset(matrix), first, task.scratch_as<int8_t>());
    for_each_tile<Isa::kTile.rows>(rows.size(), [&](auto height, int first_row) {
      matmul_tile<Out, height()>(p, task, block, first_row, output);
    });
  }
}

}  // namespace QUANTC_KERNELS
