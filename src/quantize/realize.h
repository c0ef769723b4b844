#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"
#include "quantc/summary.h"

namespace quantc {

/// Metadata in which `quantize` notes, by node name, why it left a node in float.
inline constexpr const char* kKeptFloatKey = "quantc.kept_float";

/// Whether the graph has any QuantizeLinear or DequantizeLinear.
bool is_quantized(const Graph& graph);

/// Rewrites DequantizeLinear -> operator -> QuantizeLinear patterns, ours or another tool's, as the
/// integer operators of ops/integer.h. The result is the same for every target. What it cannot
/// rewrite stays float and still runs. All shapes must be known.
Coverage realize(Graph& graph);

}  // namespace quantc
