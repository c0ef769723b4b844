#pragma once

#include "ir/graph.h"

// Kinds of node that annotate and realize must agree on.

namespace quantc {

/// Only moves or picks elements of its first input, so it works on 8-bit codes as they are.
bool passes_codes_through(const Node& node);

bool is_average_pool(const Node& node);

/// The Add that alone reads a layer's `result` and adds a tensor of the same shape, if any.
Node* residual_add_after(const Value* result);

/// The Add that alone reads a layer's `result` and adds a constant per channel, if any. The
/// constant may still be behind a DequantizeLinear.
Node* bias_add_after(const Value* result, size_t channel_axis);

}  // namespace quantc
