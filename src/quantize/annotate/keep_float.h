#pragma once

#include <unordered_map>

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc::quantization {

/// The nodes that --keep-float names, each with the pattern that does as its reason. A pattern is
/// an operator type, `conv:N`, or a node's name or a glob over it.
std::unordered_map<const Node*, std::string> keep_float_reasons(
    const Graph& graph, const std::vector<KeepFloatRule>& rules);

/// A pattern that matches nodes of this name and no others, and that reads as no flag.
std::string pattern_for_name(const std::string& name, const std::string& op);

}  // namespace quantc::quantization
