#pragma once

#include <vector>

#include "ir/graph.h"

namespace quantc::passes {

/// What these shapes of the inputs make of the open axes, and the reverse.
AxisSizes axis_sizes(const Graph& graph, const std::vector<Shape>& shapes);
std::vector<Shape> input_shapes_at(const Graph& graph, const AxisSizes& sizes);

/// Replaces the arithmetic on shapes by its formulas, so that no node reads a tensor for its shape.
void write_out_sizes(Graph& graph);

/// Gives the inputs these shapes, in order, and checks and folds the graph again.
void set_input_shapes(Graph& graph, const std::vector<Shape>& shapes);

/// A copy for inputs of these known shapes, in which every shape is known. The engines take only
/// such graphs.
Graph bind_shapes(const Graph& graph, const std::vector<Shape>& shapes);

}  // namespace quantc::passes
