#pragma once

#include "ir/graph.h"

// What a model does at other shapes, found by trying them.

namespace quantc::driver {

bool accepts(const Graph& graph, const std::vector<Shape>& shapes);

/// Gives all open dimensions one extent that the graph accepts. None if no usual one will do.
std::optional<std::vector<Shape>> with_accepted_extent(const Graph& graph,
                                                       std::vector<Shape> shapes);

/// Whether it is a dimension of an output. If an open batch is not, the graph may have one of 1
/// inside.
bool reaches_an_output(const Graph& graph, const Dim& batch);

/// Whether each row of inputs shaped `many` gives what it would among only `few`. The two differ in
/// their first dimensions alone.
bool keeps_rows_apart(const Graph& graph, const std::vector<Shape>& few,
                      const std::vector<Shape>& many);

}  // namespace quantc::driver
