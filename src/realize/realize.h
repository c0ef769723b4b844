#pragma once

#include <string>
#include <vector>

#include "qdq/operands.h"
#include "quantc/summary.h"

namespace quantc::realize {

/// Rewrites DequantizeLinear -> operator -> QuantizeLinear patterns, ours or another tool's, as the
/// integer operators of ops/integer.h. The result is the same for every target. What it cannot
/// rewrite stays float and still runs. All shapes must be known.
Coverage realize(Graph& graph);

}  // namespace quantc::realize
