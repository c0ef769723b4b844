#pragma once

#include "ir/graph.h"

namespace quantc::execute {

/// Runs one model on inputs of fixed shapes.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// The caller has checked the inputs' types. The results are the caller's to keep.
  virtual Tensors run(const Tensors& inputs) = 0;
};

Tensor leading_part(const Tensor& bounded, Shape shape);
/// The model's outputs, from those of its graph; see Graph::bounded.
Tensors at_found_sizes(const Graph& graph, Tensors outputs);

}  // namespace quantc::execute
