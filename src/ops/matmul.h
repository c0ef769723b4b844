#pragma once

#include "ir/graph.h"
#include "kernels/generic/matmul.h"

namespace quantc::inline ops {

/// The shape rule that float and integer products share, and their Operator::dims and depth.
Shape matmul_shape(const Node& node);
Dims matmul_dims(const Node& node);
int64_t matmul_depth(const Node& node);

/// A Gemm or MatMul of known shapes as a batch of strided matrix products.
kernels::MatMulParams matmul_params(const Node& node);

}  // namespace quantc::inline ops
