#pragma once

#include "kernels/generic/matmul.h"

namespace quantc::execute {

/// What kernels::float_matmul computes, on Eigen and oneDNN. No dimension is 0; `c` may be null.
void fast_matmul(const kernels::MatMulParams& params, const float* a, const float* b,
                 const float* c, float* result);

/// A row-major matrix within a larger array.
struct MatrixView {
  const float* data;
  int64_t row_stride;
  bool transposed = false;
};

/// result += alpha * a x b, for `rows` x `depth` by `depth` x `columns`.
void add_product(int64_t rows, int64_t columns, int64_t depth, float alpha, MatrixView a,
                 MatrixView b, float* result, int64_t result_stride);

}  // namespace quantc::execute
