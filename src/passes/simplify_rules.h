#pragma once

#include "ops/builder.h"

// Each returns a simpler value that equals the node's result, or null.

namespace quantc {

Value* simplify_activation(Builder& build, const Node& node);
Value* simplify_arithmetic(Builder& build, const Node& node);
Value* simplify_layout(Builder& build, const Node& node);
Value* simplify_normalization(Builder& build, const Node& node);
Value* simplify_padding(Builder& build, const Node& node);
Value* sink_transposes(Builder& build, const Node& node);

}  // namespace quantc
