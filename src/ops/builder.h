#pragma once

#include <string>

#include "ir/graph.h"

namespace quantc::inline ops {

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
  /// For an operator with several results, the first `count` of them.
  Values add_with_results(size_t count, const std::string& op, const Values& inputs,
                          Attributes attributes = {});
  Value* constant(Tensor tensor, std::string_view role = "constant");
  Value* scalar(float value) { return constant(Tensor::scalar(value)); }
  Value* reshape(Value* value, const Ints& shape) {
    return add("Reshape", {value, constant(Tensor::list(shape), "shape")});
  }
  Value* ints(const Ints& values) { return constant(Tensor::list(values)); }
  /// A whole number as a scalar of any type.
  Value* number(int64_t value, DType dtype) {
    return constant(Tensor::from_integers({dtype, {}}, {value}));
  }
  /// int64 numbers that may be formulas, in a graph that goes into no file.
  Value* sizes(const Dims& elements, Shape shape);
  Value* sizes(const Dims& list) { return sizes(list, {std::ssize(list)}); }
  Value* transpose(Value* value, const Ints& order) {
    return add("Transpose", {value}, {{"perm", order}});
  }
  Value* unsqueeze(Value* value, const Ints& axes) { return add("Unsqueeze", {value, ints(axes)}); }
  /// Concatenates along the first axis.
  Value* join(const Values& lists) { return add("Concat", lists, {{"axis", 0}}); }
  /// Adds nothing if the value has that type already.
  Value* cast(Value* value, DType dtype);
  /// The value's dimensions [begin, end) as a list. Unlike a constant, it follows --shape.
  Value* dimensions(Value* value, size_t begin, size_t end);
  /// 0, 1, ... for each position along the value's `axis`.
  Value* positions(Value* value, size_t axis);

 private:
  Graph& graph_;
  Node* before_ = nullptr;
  std::string name_;
};

}  // namespace quantc::inline ops
