#pragma once

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc::quantization {

/// Whether at most the graph's constants are in 8 bits, so that it still computes in float.
bool has_float_activations(const Graph& graph);

/// Makes such a graph a float one, but for the tables that it looks up. Where the scheme could have
/// made a layer's integers, it gets them to keep, and loses the steps that would change them.
void take_stored_weights(Graph& graph, Scheme& scheme);

}  // namespace quantc::quantization
