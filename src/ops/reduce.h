#pragma once

#include "ir/graph.h"

namespace quantc::inline ops {

/// As a mask. ReduceSum takes its axes as an input, the others as an attribute.
std::vector<bool> reduced_axes(const Node& node);

}  // namespace quantc::inline ops
