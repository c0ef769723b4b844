#pragma once

#include "ir/graph.h"
#include "kernels/generic/matmul.h"
#include "ops/sized.h"

namespace quantc::inline ops {

/// The shape rule that float and integer products share, and their Operator::dims and depth.
Shape matmul_shape(const Node& node);
Dims matmul_dims(const Node& node);
Dim matmul_depth(const Node& node);
void matmul_conditions(const Node& node, Conditions& conditions);

/// A Gemm or MatMul as a batch of strided matrix products.
Sized<kernels::MatMulParams> matmul_params(const Node& node);

}  // namespace quantc::inline ops
