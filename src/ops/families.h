#pragma once

#include "ops/operator.h"

namespace quantc::inline ops {

/// One function per file in ops/families/; operator.cpp collects them.
Operators attention_operators();
Operators bounded_operators();
Operators cast_operators();
Operators channel_moments_operators();
Operators conv_operators();
Operators detection_operators();
Operators dynamic_quantize_operators();
Operators einsum_operators();
Operators elementwise_operators();
Operators fused_operators();
Operators generator_operators();
Operators grid_sample_operators();
Operators index_operators();
Operators integer_operators();
Operators line_operators();
Operators logic_operators();
Operators matmul_operators();
Operators movement_operators();
Operators normalization_operators();
Operators pad_operators();
Operators pool_operators();
Operators qlinear_operators();
Operators quantize_operators();
Operators recurrent_operators();
Operators reduce_operators();
Operators resize_operators();
Operators slice_operators();
Operators unary_operators();
Operators view_operators();

}  // namespace quantc::inline ops
