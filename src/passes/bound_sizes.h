#pragma once

#include "ir/graph.h"

namespace quantc::passes {

/// Whether the size of any tensor depends on the data, as after NonZero or NonMaxSuppression.
bool has_found_sizes(const Graph& graph);

/// Holds each such tensor at its bound, with the real part at the start of each axis, and makes
/// what reads along such an axis pass over the rest. Then all sizes follow from the inputs' shapes,
/// so every engine and back end runs the graph as any other. The result goes into no file.
void bound_sizes(Graph& graph);

}  // namespace quantc::passes
