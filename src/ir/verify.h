#pragma once

#include "ir/graph.h"

namespace quantc::inline ir {

/// Checks a graph's structure: values are defined before use, names are unique, and producers and
/// users agree with the nodes. A failure is a bug in the pass that ran last. verify_types(), in
/// ops/operator.h, adds the shape rules.
void verify_structure(const Graph& graph);

}  // namespace quantc::inline ir
