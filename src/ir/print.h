#pragma once

#include <string>
#include <unordered_map>

#include "ir/graph.h"

namespace quantc::inline ir {

/// Remarks to print beside the values that they concern.
using ValueNotes = std::unordered_map<const Value*, std::string>;

/// The graph as text, a line per node. It is for reading, and may change between releases.
std::string to_text(const Graph& graph, const ValueNotes& notes = {});

}  // namespace quantc::inline ir
