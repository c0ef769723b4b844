#pragma once

#include "ir/graph.h"

namespace quantc::inline ops {

/// One element of a pointwise node's result, from operands that are not all known.
Dim open_element(const Node& node, const Dims& operands);

}  // namespace quantc::inline ops
