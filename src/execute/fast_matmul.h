#pragma once

#include "kernels/generic/matmul.h"

namespace quantc {

/// What kernels::float_matmul computes, on Eigen and oneDNN. No dimension is 0; `c` may be null.
void fast_matmul(const kernels::MatMulParams& params, const float* a, const float* b,
                 const float* c, float* result);

}  // namespace quantc
