#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "ops/kernel_call.h"

namespace quantc {

class Builder;

/// The graph holds every standard operator in the form that it has in this opset.
inline constexpr int kGraphOpset = 17;

using Types = std::vector<TensorType>;

/// All that quantc knows about one operator. To run, it needs a `kernel`, an `expand` or a `fold`,
/// or is a view; our own integer operators run in the reference engine and the back ends instead.
struct Operator {
  std::string_view name;
  size_t min_inputs = 1;
  size_t max_inputs = 1;
  /// Any other attribute is refused: it might change the meaning.
  std::vector<std::string_view> attributes = {};
  /// The shape rule: checks the node and gives its output types. Dimensions may be unknown.
  Types (*infer)(const Node&) = nullptr;
  /// The portable kernel, for a node whose shapes are all known.
  KernelCall (*kernel)(const Node&) = nullptr;
  /// The result is the first input's bytes under another shape.
  bool is_view = false;
  /// Builds the node's result from simpler operators. `simplify` applies it.
  Value* (*expand)(Builder&, const Node&) = nullptr;
  /// The result, where it is known although the inputs are not constants.
  std::optional<Tensor> (*fold)(const Node&) = nullptr;
  /// Rewrites a node read at `opset` into its kGraphOpset form, ahead of every check.
  void (*upgrade)(Graph&, Node&, int opset) = nullptr;
  /// Multiply-adds per output element, for operators that count as layers.
  int64_t (*depth)(const Node&) = nullptr;
};

using Operators = std::vector<Operator>;

/// In order of name.
const Operators& all_operators();
/// Null for an operator that we lack.
const Operator* find_operator(std::string_view name);
const Operator& operator_of(const Node& node);

/// Checks a node against its operator and gives its output types. Complaints name the node.
Types infer_types(const Node& node);
/// Sets the node's output types from its inputs'.
void assign_types(Node& node);

/// verify_structure(), and that every type is what its shape rule gives.
void verify_types(const Graph& graph);

/// Of a node whose shapes are known; 0 unless it is a layer.
int64_t multiply_adds(const Node& node);

/// Runs a view or a portable kernel. Absent inputs are null.
Tensors evaluate(const Node& node, const std::vector<const Tensor*>& inputs);

}  // namespace quantc
