#pragma once

#include "kernels/common/transpose.h"
#include "kernels/integer/multiply.h"
#include "kernels/integer/staging.h"

// Products of two quantized matrices. The right factor is packed like weights, less 128; each zero
// point is then cancelled by the other factor's sums. A left row of 16-bit values becomes two: its
// lower bytes, and its upper ones.

namespace QUANTC_KERNELS {

struct RightFactor {
  const uint8_t* data;
  int depth_stride;  ///< This or the next is 1.
  int column_stride;
  int depth;
  int columns;
  int zero_point;
};

template <class Isa, int Vectors>
struct RightBlock {
  using Weight = std::make_signed_t<typename Isa::Operand>;

  typename Isa::Int terms[2][Vectors];  ///< For each byte of the left factor.
  const Weight* weights;
  int steps;
  int offset;  ///< What the packed values lack.
};

template <class Isa>
struct LeftRows {
  const typename Isa::Operand* operands;
  const int32_t* sums;  ///< Of each row's operands.
  ptrdiff_t row_stride;
  ptrdiff_t step_stride;
  /// From the lower bytes to the upper.
  ptrdiff_t upper_operands;
  ptrdiff_t upper_sums;
};

template <class Isa>
QUANTC_INLINE typename Isa::Int operands_of(int value) {
  using Operands = Vector<typename Isa::Operand, Isa::kLanes * Isa::kTile.depth>;
  return reinterpret_cast<typename Isa::Int>(
      splat<Operands>(static_cast<typename Isa::Operand>(value)));
}

/// Keeps the first `taken` operands of a lane.
template <class Isa>
constexpr int32_t first_operands(int taken) {
  return static_cast<int32_t>(UINT32_MAX >> (32 - 32 / Isa::kTile.depth * taken));
}

/// Calls `body(step, quantized)` for a vector of columns, which has each one's operands in a lane.
template <class Isa, class Body>
QUANTC_INLINE void for_each_step(const RightFactor& right, int first, Body body) {
  using Int = typename Isa::Int;
  constexpr int kDepth = Isa::kTile.depth;
  const uint8_t* from = right.data + first * right.column_stride;
  const int steps = ceil_div(right.depth, kDepth);
  for (int step = 0; right.column_stride == 1 && step < steps; ++step) {
    Int lanes{};
    QUANTC_UNROLL for (int k = 0; k < kDepth; ++k) lanes =
        Isa::slide(lanes, from + std::min(step * kDepth + k, right.depth - 1) * right.depth_stride);
    body(step, lanes);
  }
  for (int step = 0; right.column_stride != 1 && step < steps; step += Isa::kLanes) {
    Int square[Isa::kLanes];
    QUANTC_UNROLL for (int lane = 0; lane < Isa::kLanes; ++lane) {
      const uint8_t* column =
          from + std::min(lane, right.columns - first - 1) * right.column_stride + step * kDepth;
      square[lane] = Isa::kTile.widens() ? reinterpret_cast<Int>(Isa::load_widened(column))
                                         : load<Int>(column);
    }
    interleave(square);
    for (int i = 0; i < Isa::kLanes && step + i < steps; ++i) body(step + i, square[i]);
  }
}

template <class Isa, int Vectors>
__attribute__((noinline)) RightBlock<Isa, Vectors> pack_right(RightFactor right,
                                                              int left_zero_point,
                                                              int32_t* packed) {
  using Int = typename Isa::Int;
  using Block = RightBlock<Isa, Vectors>;
  using Operands = Vector<typename Isa::Operand, Isa::kLanes * Isa::kTile.depth>;
  constexpr int kDepth = Isa::kTile.depth;
  Block block{{},
              reinterpret_cast<const typename Block::Weight*>(packed),
              ceil_div(right.depth, kDepth),
              128 - right.zero_point};
  for (int v = 0; v < Vectors && v * Isa::kLanes < right.columns; ++v) {
    auto sums = splat<Int>(right.depth * block.offset);
    for_each_step<Isa>(right, v * Isa::kLanes, [&](int step, Int quantized) {
      const Int weights = reinterpret_cast<Int>(reinterpret_cast<Operands>(quantized) - 128) &
                          first_operands<Isa>(std::min(kDepth, right.depth - step * kDepth));
      store(packed + (step * Vectors + v) * Isa::kLanes, Isa::arranged(weights));
      sums = Isa::dot(sums, operands_of<Isa>(1), weights);
    });
    for (int byte = 0; byte < 2; ++byte)
      block.terms[byte][v] =
          sums * (Isa::kTile.operand_offset - (left_zero_point >> 8 * byte & 255));
  }
  return block;
}

template <class Isa, class Left>
LeftRows<Isa> stage_left(const Left* left, ptrdiff_t left_stride, int rows, int depth,
                         ptrdiff_t stride, typename Isa::Operand* operands, int32_t* sums) {
  using Operand = typename Isa::Operand;
  constexpr int kOffset = Isa::kTile.operand_offset;
  for (int byte = 0; byte < int{sizeof(Left)}; ++byte) {
    for (int row = 0; row < rows; ++row) {
      const Left* from = left + row * left_stride;
      Operand* to = operands + (byte * rows + row) * stride;
      if constexpr (sizeof(Left) == 1) {
        copy_operands<Isa>(to, from, depth);
      } else {
        for (int k = 0; k < depth; ++k)
          to[k] = static_cast<Operand>((from[k] >> 8 * byte & 255) - kOffset);
      }
      typename Isa::Int total{};
      for (int k = 0; k < depth; k += Isa::kLanes)
        total += (load_quantized<Isa>(from + k) >> 8 * byte & 255) & (Isa::numbers() < depth - k);
      sums[byte * rows + row] =
          fold_lanes<int32_t>(total, [](auto a, auto b) { return a + b; }) - depth * kOffset;
    }
  }
  return {operands, sums, stride, Isa::kTile.depth, rows * stride, rows};
}

template <int Rows, int Bytes, class Isa, int Vectors, class Finish>
__attribute__((noinline)) void multiply_row_tiles(LeftRows<Isa> left, Range rows,
                                                  const RightBlock<Isa, Vectors>& right,
                                                  Finish finish) {
  using Int = typename Isa::Int;
  for (int first = rows.begin; first < rows.end; first += Rows) {
    Int sums[Rows * Bytes][Vectors];
    const typename Isa::Operand* operands[Rows * Bytes];
    QUANTC_UNROLL for (int r = 0; r < Rows * Bytes; ++r) {
      const int row = first + r / Bytes;
      operands[r] = left.operands + row * left.row_stride + r % Bytes * left.upper_operands;
      const auto term = splat<Int>(left.sums[row + r % Bytes * left.upper_sums] * right.offset);
      QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] =
          Isa::wrapping_add(right.terms[r % Bytes][v], term);
    }
    const auto* weights = right.weights;
    ptrdiff_t offset = 0;
    for (int steps = right.steps; steps > 0; --steps, offset += left.step_stride) {
      multiply_step<Isa>(sums, operands, offset, weights);
      weights += Vectors * Isa::kLanes * Isa::kTile.depth;
    }
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) finish(first + r, sums + r * Bytes);
  }
}

/// Calls `finish(row, sums)` for each of `rows`, with `sums` as [byte][vector].
template <int Bytes, class Isa, int Vectors, class Finish>
QUANTC_INLINE void multiply_rows(const LeftRows<Isa>& left, Range rows,
                                 const RightBlock<Isa, Vectors>& right, Finish finish) {
  for_each_tile_height<Isa::kTile.rows / Bytes>(rows.size(), [&](auto height, Range some) {
    multiply_row_tiles<height(), Bytes>(left, {rows.begin + some.begin, rows.begin + some.end},
                                        right, finish);
  });
}

}  // namespace QUANTC_KERNELS
