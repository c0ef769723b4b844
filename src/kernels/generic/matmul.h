#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/common/transpose.h"
#include "kernels/generic/float_panel.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS {

struct MatrixStrides {
  int row;
  int column;
};

/// alpha * A x B + beta * C for each of a batch of [rows, depth] by [depth, columns] products.
struct MatMulParams {
  int rows;
  int depth;
  int columns;
  MatrixStrides a;
  MatrixStrides b;
  MatrixStrides c;
  Strides a_batch;
  Strides b_batch;
  float alpha;
  float beta;
  int has_c;

  int panels_per_matrix() const { return ceil_div(columns, kPanelColumns); }
  int panels() const { return a_batch.count() * panels_per_matrix(); }
};

/// The first `width` columns of a matrix, and zeros.
inline void gather_panel(MatrixView from, int depth, int width, float* __restrict panel) {
  if (width < kPanelColumns) std::fill_n(panel, ptrdiff_t{depth} * kPanelColumns, 0.0F);
  int first = 0;
  if (from.column_stride != 1 && from.row_stride == 1) {
    first = depth / QUANTC_FLOAT_LANES * QUANTC_FLOAT_LANES;  // so that it reads nothing else
    Transposition<uint32_t>{reinterpret_cast<const uint32_t*>(from.data), from.column_stride,
                            reinterpret_cast<uint32_t*>(panel), kPanelColumns}
        .run(width, first);
  }
  for (ptrdiff_t k = first; k < depth; ++k) {
    const float* row = from.data + k * from.row_stride;
    if (from.column_stride == 1 && width == kPanelColumns) {
      std::memcpy(panel + k * kPanelColumns, row, sizeof(float) * kPanelColumns);
    } else {
      for (int j = 0; j < width; ++j) panel[k * kPanelColumns + j] = row[j * from.column_stride];
    }
  }
}

/// C is optional. Scratch holds one panel.
inline void float_matmul(const MatMulParams& p, const Task& task) {
  const auto* c = p.has_c != 0 ? task.input<float>(2) : nullptr;  // a MatMul has no third input
  auto* panel = task.scratch_as<float>();
  const Range panels = task.share(p.panels());
  for (int index = panels.begin; index < panels.end; ++index) {
    const int matrix = index / p.panels_per_matrix();
    const int first = index % p.panels_per_matrix() * kPanelColumns;
    const int width = std::min(kPanelColumns, p.columns - first);
    const float* b = task.input<float>(1) + p.b_batch.offset(matrix) + first * p.b.column;
    gather_panel({b, p.b.row, p.b.column}, p.depth, width, panel);
    float* output = task.output<float>() + matrix * p.rows * p.columns + first;
    const MatrixView a{task.input<float>(0) + p.a_batch.offset(matrix), p.a.row, p.a.column};
    multiply_panel(a, p.rows, panel, p.depth, [&](int row, const float* sums) {
      float* __restrict to = output + row * p.columns;
      for (int j = 0; j < width; ++j) to[j] = p.alpha * sums[j];
      for (int j = 0; c != nullptr && j < width; ++j)
        to[j] += p.beta * c[row * p.c.row + (first + j) * p.c.column];
    });
  }
}

}  // namespace QUANTC_KERNELS
