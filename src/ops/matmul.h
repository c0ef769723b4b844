#pragma once

#include "ir/graph.h"
#include "kernels/generic/matmul.h"

namespace quantc {

/// A Gemm or MatMul of known shapes as a batch of strided matrix products.
kernels::MatMulParams matmul_params(const Node& node);

}  // namespace quantc
