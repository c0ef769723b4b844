#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "ops/kernel_call.h"

namespace quantc::inline ops {

class Builder;

/// The graph holds every standard operator in the form that it has in this opset.
inline constexpr int kGraphOpset = 17;

using Types = std::vector<TensorType>;

/// Where a result's elements lie in its input: from `origin` on, with a stride for each axis.
struct StridedRead {
  Dims strides;
  Dim origin = 0;
};

/// All that quantc knows about one operator. To run, it needs a `kernel`, an `expand`, a `rewrite`
/// or a `fold`, or is a view; our own integer operators run in the reference engine and the back
/// ends instead. Those whose sizes depend on the data run as passes::bound_sizes() rewrites them.
struct Operator {
  std::string_view name;
  size_t min_inputs = 1;
  size_t max_inputs = 1;
  /// Any other attribute is refused: it might change the meaning.
  std::vector<std::string_view> attributes = {};
  /// The shape rule: checks the node and gives its output types. Dimensions may be unknown.
  Types (*infer)(const Node&) = nullptr;
  /// The portable kernel.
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
  Dim (*depth)(const Node&) = nullptr;
  /// Each result element depends only on the same, broadcast, element of each input.
  bool is_pointwise = false;
  /// Each result element is a copy of an element of the first input. Views do not count.
  bool moves_elements = false;
  /// For a node that only needs other strides through an input that has `strides`.
  std::optional<StridedRead> (*strided)(const Node&, const Dims& strides) = nullptr;
  /// Builds the result from kGraphOpset's operators, for one that is newer. Export applies it.
  Value* (*spell_out)(Builder&, const Node&) = nullptr;
  /// Builds all results from other operators as soon as the node is added, so that no graph holds
  /// it and it needs no shape rule.
  Values (*rewrite)(Builder&, const Node&) = nullptr;
  /// How the first result's open dimensions relate to the inputs'. Pointwise operators need none.
  Dims (*dims)(const Node&) = nullptr;
  /// The same for the further results, unless they are as the first, or reduced to 1.
  Dims (*later_dims)(const Node&) = nullptr;
  /// What `infer` checks of known dimensions, for open ones. conditions_of() has the common part.
  void (*conditions)(const Node&, Conditions&) = nullptr;
  /// Inputs that only say what shape the result has. No kernel reads them.
  std::vector<size_t> settings = {};
  /// The result's elements, for shape arithmetic that neither moves elements nor is pointwise.
  Dims (*elements)(const Node&) = nullptr;
  /// The node keeps results that nothing reads: a file must name them, or they say how it splits.
  bool needs_all_outputs = false;
  /// What is refused, or is ours to define, for the table in docs/models.md.
  std::string_view limits = {};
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

/// Types a new node, or replaces it by its `rewrite`, and returns its results.
Values settle_node(Graph& graph, Node& node);

/// How many inputs the node's kernel sees ahead of its tables, absent ones included.
size_t kernel_input_count(const Node& node);

/// Whether the node needs that input's elements at run time.
bool reads_elements(const Node& node, size_t position);

/// verify_structure(), and that every type is what its shape rule gives.
void verify_types(const Graph& graph);

/// What its nodes ask of the open axes. It refuses a size that has no formula.
Conditions conditions_of(const Graph& graph);

/// 0 unless it is a layer.
Dim open_multiply_adds(const Node& node);
/// Of a node whose shapes are known.
inline int64_t multiply_adds(const Node& node) { return open_multiply_adds(node).extent(); }

bool can_evaluate(const Node& node);
/// Runs a view or a portable kernel. Absent inputs are null.
Tensors evaluate(const Node& node, const std::vector<const Tensor*>& inputs);

}  // namespace quantc::inline ops
