#pragma once

#include "driver/model.h"
#include "testing/graphs.h"

namespace quantc::testing {

/// A quantized model whose inputs are open, and the shapes that it was built with.
struct OpenModel {
  driver::Model model;
  std::vector<Shape> usual;

  /// Opens every axis of every input but an image's channels and a sequence's last.
  static OpenModel from(Graph graph, const QuantizationOptions& options = {});
  Graph realized() const;
};

/// Layers wide enough for every kind of kernel, on images and on sequences.
Values add_wide_layers(Net& net);
OpenModel wide_open_model();

/// Each axis of a realized graph from 1 to `times` its usual size, if the graph takes that.
std::vector<Shape> draw_shapes(const Graph& graph, int times, Net& dice);

}  // namespace quantc::testing
