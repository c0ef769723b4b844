#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/attributes.h"
#include "ir/open_axes.h"
#include "ir/tensor.h"

namespace quantc::inline ir {

class Node;

/// What is known of a value beyond its type. Read it through ops/trace.h.
struct Trace {
  bool from_shapes = false;  ///< It depends on constants and shapes alone.
  Dims dims = {};            ///< For open dimensions; may be empty.
  Dims elements = {};        ///< Of a short tensor computed from shapes (floats as their bits),
  std::optional<Tensor> sample = {};  ///< and their values where they are known.
};

/// A tensor that flows along the graph: a graph input, a constant, or a node's result.
class Value {
 public:
  const std::string& name() const { return name_; }
  /// Unique within the graph.
  uint64_t id() const { return id_; }
  Node* producer() const { return producer_; }
  /// One entry per use, so a node that reads a value twice is listed twice.
  const std::vector<Node*>& users() const { return users_; }
  bool is_graph_output() const { return output_uses_ > 0; }
  bool is_used() const { return !users_.empty() || is_graph_output(); }
  /// The node that alone reads this value, once; null if there is none or it is a graph output.
  Node* only_user() const { return users_.size() == 1 && !is_graph_output() ? users_[0] : nullptr; }
  /// Null unless this is a constant.
  const Tensor* constant() const { return constant_ ? &*constant_ : nullptr; }

  DType dtype() const { return type.dtype; }
  const Shape& shape() const { return type.shape; }
  int rank() const { return type.rank(); }

  TensorType type;
  Trace trace;

 private:
  friend class Graph;
  std::string name_;
  uint64_t id_ = 0;
  Node* producer_ = nullptr;
  std::vector<Node*> users_;
  int output_uses_ = 0;
  std::optional<Tensor> constant_;
};

using Values = std::vector<Value*>;

class Node {
 public:
  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return outputs_; }
  /// Null where an optional input is absent.
  Value* input(size_t position) const {
    return position < inputs_.size() ? inputs_[position] : nullptr;
  }
  Value* output(size_t position = 0) const { return outputs_.at(position); }

  std::string op;    ///< The ONNX operator type; our own start with "quantc.".
  std::string name;  ///< From the model. Nodes that a pass derives from one keep its name.
  Attributes attributes;

 private:
  friend class Graph;
  Values inputs_;
  Values outputs_;
  std::list<Node>::iterator position_;
};

/// An input or output of the model. Its name outlives any rewriting of the value behind it.
struct Port {
  std::string name;
  Value* value = nullptr;
  std::vector<std::string> dimension_names;  ///< For open dimensions; may be empty.
};

/// An output that passes::bound_sizes() holds at its bound, with its elements at the front.
struct BoundedOutput {
  size_t output;
  std::vector<size_t> axes;  ///< Whose sizes depend on the data.
};

/// A model: nodes in an order in which they can run, and the values between them. The editing
/// methods keep producers and users in step, and value names unique.
class Graph {
 public:
  Graph() = default;
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  /// A copy that shares the constants' elements.
  Graph clone() const;

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  const std::list<Node>& nodes() const { return nodes_; }
  const std::list<Value>& values() const { return values_; }
  /// A snapshot, for loops that edit the graph.
  std::vector<Node*> node_list();

  /// A taken name gets a number appended.
  Value* add_input(const std::string& name, TensorType type,
                   std::vector<std::string> dimension_names = {});
  Value* add_constant(const std::string& name, Tensor tensor);
  void add_output(std::string name, Value* value, std::vector<std::string> dimension_names = {});
  /// Inserts ahead of `before`, or at the end. The outputs' types are the caller's to set.
  Node& add_node(std::string op, std::string name, const Values& inputs,
                 const std::vector<std::string>& output_names, Attributes attributes = {},
                 Node* before = nullptr);

  static void set_input(Node& node, size_t position, Value* value);
  void clear_outputs();
  void set_output(size_t position, Value* value);
  /// Every reader of `from`, graph outputs too, reads `to` instead.
  void replace_uses(Value* from, Value* to);
  /// replace_uses(), and `to` takes over the name, so that tensors stay known by the model's names.
  void supersede(Value* from, Value* to);
  /// The node no longer reads anything; remove_unused() drops it. Its results must be unused.
  static void detach(Node& node);
  /// Removes a node whose results are unused, at once.
  void erase(Node& node);
  /// Drops nodes and constants that no output depends on.
  void remove_unused();

  std::string name;
  std::map<std::string, std::string> metadata;
  /// Of a realized graph that goes into a library with open axes.
  OpenAxes open;
  /// The graph's last outputs are these ones' shapes, and are not the model's.
  std::vector<BoundedOutput> bounded;
  /// What constant folding has made out of next to nothing; see try_fold().
  size_t generated_bytes = 0;

 private:
  Value* add_value(const std::string& name);

  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::list<Node> nodes_;
  std::list<Value> values_;
  uint64_t values_added_ = 0;
  /// Name -> how many values have asked for it.
  std::unordered_map<std::string, int> name_requests_;
};

/// "node 'conv1' (Conv)".
std::string describe(const Node& node);

/// The node that computes `value`, if it is an `op`.
inline Node* produced_by(const Value* value, std::string_view op) {
  Node* node = value != nullptr ? value->producer() : nullptr;
  return node != nullptr && node->op == op ? node : nullptr;
}

}  // namespace quantc::inline ir
