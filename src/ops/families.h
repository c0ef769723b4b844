#pragma once

#include "ops/operator.h"

namespace quantc {

/// One function per file in ops/families/; operator.cpp collects them.
Operators conv_operators();
Operators elementwise_operators();
Operators integer_operators();
Operators matmul_operators();
Operators movement_operators();
Operators normalization_operators();
Operators pool_operators();
Operators quantize_operators();
Operators reduce_operators();
Operators view_operators();

}  // namespace quantc
