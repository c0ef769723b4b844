#pragma once

#include "kernels/common/vector.h"

// The widest vector that the target has; generated code sets it.
#ifndef QUANTC_FLOAT_LANES
#define QUANTC_FLOAT_LANES 4
#endif

namespace QUANTC_KERNELS {

/// Float Conv and MatMul gather their right-hand side into panels of this many columns.
inline constexpr int kPanelColumns = 16;

/// A matrix of floats with any strides.
struct MatrixView {
  const float* data;
  int row_stride;
  int column_stride;
};

template <int Rows, class Finish>
QUANTC_INLINE void multiply_panel_rows(MatrixView left, int first_row, const float* panel,
                                       int depth, Finish& finish) {
  using Floats = Vector<float, QUANTC_FLOAT_LANES>;
  constexpr int kVectors = kPanelColumns / QUANTC_FLOAT_LANES;
  Floats sums[Rows][kVectors] = {};
  const float* rows = left.data + first_row * left.row_stride;
  for (int k = 0; k < depth; ++k, panel += kPanelColumns) {
    QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
      const float factor = rows[r * left.row_stride + k * left.column_stride];
      QUANTC_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] += factor * load<Floats>(panel + v * QUANTC_FLOAT_LANES);
      }
    }
  }
  QUANTC_UNROLL for (int r = 0; r < Rows; ++r) {
    float values[kPanelColumns];
    QUANTC_UNROLL for (int v = 0; v < kVectors; ++v)
        store(values + v * QUANTC_FLOAT_LANES, sums[r][v]);
    finish(first_row + r, values);
  }
}

/// left[rows, depth] x panel[depth, kPanelColumns], handing each row to `finish(row, values)`.
/// Each sum runs in order of depth with no fused multiply-add, so all targets give the same bits.
template <class Finish>
void multiply_panel(MatrixView left, int rows, const float* panel, int depth, Finish finish) {
  constexpr int kRows = QUANTC_FLOAT_LANES / 2;  // eight vectors of sums
  int row = 0;
  for (; row + kRows <= rows; row += kRows)
    multiply_panel_rows<kRows>(left, row, panel, depth, finish);
  for (; row < rows; ++row) multiply_panel_rows<1>(left, row, panel, depth, finish);
}

}  // namespace QUANTC_KERNELS
