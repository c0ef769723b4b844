#pragma once

#include "ops/builder.h"

namespace quantc {

// Each returns a simpler value that equals the node's result, or null.

Value* simplify_arithmetic(Builder& build, const Node& node);
Value* simplify_layout(Builder& build, const Node& node);

}  // namespace quantc
