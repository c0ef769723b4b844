#pragma once

#include <vector>

#include "ir/graph.h"

namespace quantc::passes {

/// Gives the inputs these shapes, in order, and checks and folds the graph again.
void set_input_shapes(Graph& graph, const std::vector<Shape>& shapes);

/// A copy for inputs of these known shapes, in which every shape is known. Engines and code
/// generation take only such graphs.
Graph bind_shapes(const Graph& graph, const std::vector<Shape>& shapes);

}  // namespace quantc::passes
