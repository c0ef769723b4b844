#include "ir/graph.h"

#include <algorithm>
#include <unordered_set>

#include "support/text.h"

namespace quantc::inline ir {
namespace {

/// Inputs' dimensions of one name are equal, unless it is a filler: "?", "None", or any
/// that is repeated within an input. Those, and unnamed ones, are called INPUT.AXIS.
std::string axis_name(const std::string& input, const std::vector<std::string>& names,
                      size_t axis) {
  const std::string name = axis < names.size() ? names[axis] : "";
  const bool is_filler =
      name.empty() || name == "?" || name == "None" || std::ranges::count(names, name) > 1;
  return is_filler ? fmt::format("{}.{}", input, axis) : name;
}

}  // namespace

Graph Graph::clone() const {
  Graph copy;
  copy.name = name;
  copy.metadata = metadata;
  copy.open = open;
  copy.bounded = bounded;
  std::unordered_map<const Value*, Value*> copies{{nullptr, nullptr}};
  for (const Port& port : inputs_)
    copies[port.value] = copy.add_input(port.name, port.value->type, port.dimension_names);
  for (const Value& value : values_) {
    if (value.constant_) copies[&value] = copy.add_constant(value.name_, *value.constant_);
  }
  for (const Node& node : nodes_) {
    Values inputs;
    for (const Value* input : node.inputs_) inputs.push_back(copies.at(input));
    std::vector<std::string> names;
    for (const Value* output : node.outputs_) names.push_back(output->name_);
    const Node& added = copy.add_node(node.op, node.name, inputs, names, node.attributes);
    for (size_t i = 0; i < names.size(); ++i) {
      added.output(i)->type = node.output(i)->type;
      copies[node.output(i)] = added.output(i);
    }
  }
  for (const Port& port : outputs_)
    copy.add_output(port.name, copies.at(port.value), port.dimension_names);
  for (const auto& [original, value] : copies) {
    if (original == nullptr) continue;
    value->id_ = original->id_;
    value->trace = original->trace;
  }
  copy.values_added_ = values_added_;
  // Names once used stay taken, so that a copy names new values as the original would.
  copy.name_requests_ = name_requests_;
  return copy;
}

std::vector<Node*> Graph::node_list() {
  std::vector<Node*> list;
  for (Node& node : nodes_) list.push_back(&node);
  return list;
}

Value* Graph::add_value(const std::string& name) {
  std::string unique = name;
  int& requests = name_requests_[name];
  if (requests++ > 0) {
    unique = fmt::format("{}_{}", name, requests);
    while (!name_requests_.try_emplace(unique, 1).second)
      unique = fmt::format("{}_{}", name, ++requests);
  }
  Value& value = values_.emplace_back();
  value.name_ = std::move(unique);
  value.id_ = values_added_++;
  return &value;
}

Value* Graph::add_input(const std::string& name, TensorType type,
                        std::vector<std::string> dimension_names) {
  Value* value = add_value(name);
  value->type = std::move(type);
  for (size_t axis = 0; axis < value->shape().size(); ++axis)
    value->trace.dims.push_back(Dim::axis(axis_name(value->name_, dimension_names, axis)));
  inputs_.push_back({value->name_, value, std::move(dimension_names)});
  return value;
}

Value* Graph::add_constant(const std::string& name, Tensor tensor) {
  Value* value = add_value(name);
  value->type = tensor.type();
  value->constant_ = std::move(tensor);
  return value;
}

void Graph::add_output(std::string name, Value* value, std::vector<std::string> dimension_names) {
  ++value->output_uses_;
  outputs_.push_back({std::move(name), value, std::move(dimension_names)});
}

Node& Graph::add_node(std::string op, std::string name, const Values& inputs,
                      const std::vector<std::string>& output_names, Attributes attributes,
                      Node* before) {
  const auto position = nodes_.emplace(before != nullptr ? before->position_ : nodes_.end());
  Node& node = *position;
  node.position_ = position;
  node.op = std::move(op);
  node.name = std::move(name);
  node.attributes = std::move(attributes);
  for (size_t i = 0; i < inputs.size(); ++i) set_input(node, i, inputs[i]);
  for (const std::string& output_name : output_names) {
    node.outputs_.push_back(add_value(output_name));
    node.outputs_.back()->producer_ = &node;
  }
  return node;
}

void Graph::set_input(Node& node, size_t position, Value* value) {
  if (position >= node.inputs_.size()) node.inputs_.resize(position + 1);
  if (Value* old = node.inputs_[position]) old->users_.erase(std::ranges::find(old->users_, &node));
  node.inputs_[position] = value;
  if (value != nullptr) value->users_.push_back(&node);
  while (!node.inputs_.empty() && node.inputs_.back() == nullptr) node.inputs_.pop_back();
}

void Graph::clear_outputs() {
  for (const Port& port : outputs_) --port.value->output_uses_;
  outputs_.clear();
}

void Graph::set_output(size_t position, Value* value) {
  Port& port = outputs_.at(position);
  --port.value->output_uses_;
  ++value->output_uses_;
  port.value = value;
}

void Graph::replace_uses(Value* from, Value* to) {
  if (from == to) return;
  for (Node* user : from->users_) {
    *std::ranges::find(user->inputs_, from) = to;
    to->users_.push_back(user);
  }
  from->users_.clear();
  for (size_t i = 0; from->is_graph_output(); ++i) {
    if (outputs_[i].value == from) set_output(i, to);
  }
}

void Graph::supersede(Value* from, Value* to) {
  replace_uses(from, to);
  std::swap(from->name_, to->name_);
}

void Graph::detach(Node& node) {
  while (!node.inputs_.empty()) set_input(node, node.inputs_.size() - 1, nullptr);
}

void Graph::erase(Node& node) {
  detach(node);
  for (Value* output : node.outputs_) output->producer_ = nullptr;
  nodes_.erase(node.position_);
}

void Graph::remove_unused() {
  for (auto position = nodes_.end(); position != nodes_.begin();) {
    Node& node = *--position;
    if (std::ranges::any_of(node.outputs_, &Value::is_used)) continue;
    detach(node);
    for (Value* output : node.outputs_) output->producer_ = nullptr;
    position = nodes_.erase(position);
  }
  std::unordered_set<const Value*> fed;
  for (const Port& port : inputs_) fed.insert(port.value);
  values_.remove_if([&](const Value& value) {
    return !value.is_used() && value.producer_ == nullptr && !fed.contains(&value);
  });
}

std::string describe(const Node& node) {
  return fmt::format("node {} ({})", quote(node.name), printable(node.op));
}

}  // namespace quantc::inline ir
