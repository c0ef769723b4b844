#pragma once

#include <string>

#include "ir/graph.h"

namespace quantc {

/// Adds typed nodes to a graph.
class Builder {
 public:
  /// Appends to the graph. New nodes and values are named after `name`.
  explicit Builder(Graph& graph, std::string name = "node")
      : graph_(graph), name_(std::move(name)) {}
  /// Inserts ahead of `before`, under its name, so that new nodes trace back to the model's.
  Builder(Graph& graph, Node& before) : graph_(graph), before_(&before), name_(before.name) {}
  /// Inserts ahead of `before`, or appends if that is null.
  Builder(Graph& graph, Node* before, std::string name)
      : graph_(graph), before_(before), name_(std::move(name)) {}

  Value* add(const std::string& op, const Values& inputs, Attributes attributes = {});
  Value* constant(Tensor tensor, std::string_view role = "constant");
  Value* scalar(float value) { return constant(Tensor::scalar(value)); }
  Value* reshape(Value* value, const Ints& shape) {
    return add("Reshape", {value, constant(Tensor::list(shape), "shape")});
  }

 private:
  Graph& graph_;
  Node* before_ = nullptr;
  std::string name_;
};

}  // namespace quantc
