#pragma once

#include <unordered_map>

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc {

/// The nodes that --keep-float names, each with the pattern that does. A pattern is an operator
/// type, `conv:N`, or a node's name or a glob over it.
std::unordered_map<const Node*, std::string> match_keep_float(
    const Graph& graph, const std::vector<KeepFloatRule>& rules);

}  // namespace quantc
