#pragma once

#include "driver/model.h"

// A model is realized with its axes open, and only then given the sizes that are fixed. So its
// bits do not depend on which are.

namespace quantc::driver {

struct RealizedGraph {
  Graph graph;
  Coverage coverage;
  /// For each axis that should have stayed open and could not, the reason.
  std::map<std::string, std::string> stuck_axes = {};
};

/// The int8 graph for inputs of these shapes.
RealizedGraph realize_fixed(const Model& model, const std::vector<Shape>& shapes);

/// With all axes open that --batch and --shape leave so.
RealizedGraph realize_open(const Model& model, const std::vector<Shape>& usual_shapes);

}  // namespace quantc::driver
