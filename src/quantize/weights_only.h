#pragma once

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc {

/// Whether a quantized graph has only constants in 8 bits, and so still computes in float.
bool has_only_int8_weights(const Graph& graph);

/// Makes such a graph a float one, but for the tables that it looks up. Where the scheme could have
/// made a layer's codes, it gets them to keep, and loses the steps that would change them.
void take_stored_weights(Graph& graph, Scheme& scheme);

}  // namespace quantc
