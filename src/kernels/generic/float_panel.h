#pragma once

#include "kernels/common/vector.h"

namespace QUANTC_KERNELS {

/// Float Conv and MatMul gather their right-hand side into panels of this many columns.
inline constexpr int kPanelColumns = 32;

/// A matrix of floats with any strides.
struct MatrixView {
  const float* data;
  int row_stride;
  int column_stride;
};

template <int Rows, class Finish>
QUANTC_INLINE void multiply_panel_rows(MatrixView left, int first_row, const float* panel,
                                       int depth, Finish& finish) {
  constexpr int kLanes = QUANTC_FLOAT_LANES;
  using Floats = Vector<float, kLanes>;
  alignas(kCacheLine) float values[Rows][kPanelColumns];
  for (int column = 0; column < kPanelColumns; column += 2 * kLanes) {
    Floats sums[Rows][2] = {};
    const float* factors = left.data + first_row * left.row_stride;
    const float* columns = panel + column;
    for (int k = 0; k < depth; ++k, columns += kPanelColumns, factors += left.column_stride) {
      QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
        const float factor = factors[r * ptrdiff_t{left.row_stride}];
        QUANTC_UNROLL for (int v = 0; v < 2; ++v) sums[r][v] +=
            factor * load<Floats>(columns + v * kLanes);
      }
    }
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      QUANTC_UNROLL for (int v = 0; v < 2; ++v) store(values[r] + column + v * kLanes, sums[r][v]);
    }
  }
  for (int r = 0; r < Rows; ++r) finish(first_row + r, values[r]);
}

/// left[rows, depth] x panel[depth, kPanelColumns], handing each row to `finish(row, values)`.
/// Each sum runs in order of depth with no fused multiply-add, so all targets give the same bits.
template <class Finish>
void multiply_panel(MatrixView left, int rows, const float* panel, int depth, Finish finish) {
  constexpr int kRows = 6;  // 12 sums, their operands and a product fill 16 registers
  int row = 0;
  for (; row + kRows <= rows; row += kRows)
    multiply_panel_rows<kRows>(left, row, panel, depth, finish);
  for (; row + 2 <= rows; row += 2) multiply_panel_rows<2>(left, row, panel, depth, finish);
  for (; row < rows; ++row) multiply_panel_rows<1>(left, row, panel, depth, finish);
}

}  // namespace QUANTC_KERNELS
