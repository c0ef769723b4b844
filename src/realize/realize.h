#pragma once

#include <string>
#include <vector>

#include "qdq/operands.h"
#include "quantc/summary.h"

namespace quantc::realize {

/// Why a node stays float, by the id of its result.
using Refusals = std::unordered_map<uint64_t, std::string>;

/// Rewrites DequantizeLinear -> operator -> QuantizeLinear patterns, ours or another tool's, as the
/// integer operators of ops/integer.h. The result is the same for every target. What it cannot
/// rewrite stays float and still runs.
Refusals form_integer_nodes(Graph& graph);

/// At the graph's usual shape.
Coverage measure(const Graph& graph, const Refusals& refusals);

inline Coverage realize(Graph& graph) { return measure(graph, form_integer_nodes(graph)); }

}  // namespace quantc::realize
