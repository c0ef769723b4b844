#pragma once

#include <algorithm>

#include "kernels/common/task.h"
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
    for (int k = 0; k < p.depth; ++k) {
      float* row = panel + ptrdiff_t{k} * kPanelColumns;
      for (int j = 0; j < kPanelColumns; ++j)
        row[j] = j < width ? b[k * p.b.row + j * p.b.column] : 0.0F;
    }
    float* output = task.output<float>() + matrix * p.rows * p.columns + first;
    const MatrixView a{task.input<float>(0) + p.a_batch.offset(matrix), p.a.row, p.a.column};
    multiply_panel(a, p.rows, panel, p.depth, [&](int row, const float* sums) {
      for (int j = 0; j < width; ++j) {
        const float addend =
            c != nullptr ? p.beta * c[row * p.c.row + (first + j) * p.c.column] : 0.0F;
        output[row * p.columns + j] = p.alpha * sums[j] + addend;
      }
    });
  }
}

}  // namespace QUANTC_KERNELS
