#pragma once

#include "ops/builder.h"

// Each returns a simpler value that equals the node's result, or null.

namespace quantc::passes {

Value* simplify_activation(Builder& build, const Node& node);
Value* simplify_arithmetic(Builder& build, const Node& node);
Value* simplify_ceil_mode(Builder& build, const Node& node);
Value* simplify_layout(Builder& build, const Node& node);
Value* simplify_normalization(Builder& build, const Node& node);
Value* simplify_padding(Builder& build, const Node& node);
Value* sink_transposes(Builder& build, const Node& node);

/// The amounts of a Pad that only adds zeros around an image, as a window's `pads`.
std::optional<Ints> zero_border(const Node& pad);

}  // namespace quantc::passes
