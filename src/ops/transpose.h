#pragma once

#include "ir/graph.h"

namespace quantc::inline ops {

/// For each axis of a Transpose's result, the input axis that it is.
Ints transpose_order(const Node& node);

}  // namespace quantc::inline ops
