#include "execute/fast_matmul.h"

#include <oneapi/dnnl/dnnl.h>

#include <Eigen/Core>

#include "support/error.h"

namespace quantc::execute {
namespace {

/// result += alpha * a x b.
void accumulate_product(const kernels::MatMulParams& p, const float* a, const float* b,
                        float* result) {
  const bool a_transposed = p.a.column != 1;
  const bool b_transposed = p.b.column != 1;
  // A classifier's head at batch 1 is bound by memory, and sgemm would first copy the weights.
  if (p.rows == 1 && b_transposed) {
    const Eigen::Map<const Eigen::VectorXf> data(a, p.depth);
    const Eigen::Map<const Eigen::MatrixXf> filters(b, p.depth, p.columns);
    for (int j = 0; j < p.columns; ++j) result[j] += p.alpha * filters.col(j).dot(data);
    return;
  }
  add_product(p.rows, p.columns, p.depth, p.alpha,
              {a, a_transposed ? p.rows : p.depth, a_transposed},
              {b, b_transposed ? p.depth : p.columns, b_transposed}, result, p.columns);
}

}  // namespace

void add_product(int64_t rows, int64_t columns, int64_t depth, float alpha, MatrixView a,
                 MatrixView b, float* result, int64_t result_stride) {
  const dnnl_status_t status =
      dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', rows, columns, depth, alpha,
                 a.data, a.row_stride, b.data, b.row_stride, 1, result, result_stride);
  if (status != dnnl_success)
    fail_system("oneDNN failed to multiply matrices, with status {}", static_cast<int>(status));
}

void fast_matmul(const kernels::MatMulParams& params, const float* a, const float* b,
                 const float* c, float* result) {
  const kernels::MatMulParams& p = params;
  for (int matrix = 0; matrix < p.a_batch.count(); ++matrix, result += p.rows * p.columns) {
    for (int i = 0; i < p.rows; ++i) {
      for (int j = 0; j < p.columns; ++j)
        result[i * p.columns + j] = c != nullptr ? p.beta * c[i * p.c.row + j * p.c.column] : 0.0F;
    }
    accumulate_product(p, a + p.a_batch.offset(matrix), b + p.b_batch.offset(matrix), result);
  }
}

}  // namespace quantc::execute
