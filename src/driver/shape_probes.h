#pragma once

#include "ir/graph.h"

// What a model does at other shapes, found by trying them.

namespace quantc::driver {

/// Gives all open dimensions one extent that the graph accepts. None if no usual one will do.
std::optional<std::vector<Shape>> with_accepted_extent(const Graph& graph,
                                                       std::vector<Shape> shapes);

/// Whether each row of inputs shaped `many` gives what it would among only `few`. The two differ in
/// their first dimensions alone.
bool keeps_rows_apart(const Graph& graph, const std::vector<Shape>& few,
                      const std::vector<Shape>& many);

}  // namespace quantc::driver
