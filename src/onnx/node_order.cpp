#include "onnx/node_order.h"

#include <queue>
#include <unordered_map>

#include "support/error.h"
#include "support/text.h"

namespace quantc::onnx_io {
namespace {

constexpr int kNoNode = -1;

/// Name -> index of the node that defines it, or kNoNode for inputs and weights.
std::unordered_map<std::string_view, int> find_definitions(const onnx::GraphProto& graph) {
  std::unordered_map<std::string_view, int> definitions;
  for (const auto& input : graph.input()) definitions[input.name()] = kNoNode;
  for (const auto& weights : graph.initializer()) definitions[weights.name()] = kNoNode;
  for (int i = 0; i < graph.node_size(); ++i) {
    for (const std::string& name : graph.node(i).output()) {
      if (!name.empty() && !definitions.try_emplace(name, i).second)
        fail_input("the tensor {} is defined twice", quote(name));
    }
  }
  return definitions;
}

/// What a subgraph reads from the graphs around it.
// NOLINTNEXTLINE(misc-no-recursion): subgraphs nest, as deep as protobuf parses
void add_outer_names(const onnx::GraphProto& graph, std::vector<std::string_view>& names) {
  const auto definitions = find_definitions(graph);
  for (const auto& node : graph.node()) {
    for (const std::string_view name : names_read(node)) {
      if (!definitions.contains(name)) names.push_back(name);
    }
  }
  for (const auto& output : graph.output()) {
    if (!definitions.contains(output.name())) names.emplace_back(output.name());
  }
}

struct Dependencies {
  bool needed = false;
  int unmet = 0;
  std::vector<int> readers;
};

std::vector<Dependencies> trace_from_outputs(const onnx::GraphProto& graph, bool is_subgraph) {
  const auto definitions = find_definitions(graph);
  std::vector<Dependencies> nodes(static_cast<size_t>(graph.node_size()));
  std::vector<int> pending;
  const auto read = [&](std::string_view name, int reader) {
    const auto found = definitions.find(name);
    if (found == definitions.end() && is_subgraph) return;
    if (found == definitions.end()) {
      fail_input("{} reads the tensor {}, which nothing defines",
                 reader == kNoNode ? "an output" : "node " + quote(graph.node(reader).name()),
                 quote(name));
    }
    if (found->second == kNoNode) return;
    Dependencies& source = nodes[found->second];
    if (!std::exchange(source.needed, true)) pending.push_back(found->second);
    if (reader == kNoNode) return;
    source.readers.push_back(reader);
    ++nodes[reader].unmet;
  };
  for (const auto& output : graph.output()) read(output.name(), kNoNode);
  while (!pending.empty()) {
    const int index = pending.back();
    pending.pop_back();
    for (const std::string_view name : names_read(graph.node(index))) read(name, index);
  }
  return nodes;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): see add_outer_names()
std::vector<std::string_view> names_read(const onnx::NodeProto& node) {
  std::vector<std::string_view> names;
  for (const std::string& name : node.input()) {
    if (!name.empty()) names.emplace_back(name);
  }
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) add_outer_names(attribute.g(), names);
  }
  return names;
}

std::vector<const onnx::NodeProto*> needed_nodes_in_order(const onnx::GraphProto& graph,
                                                          bool is_subgraph) {
  std::vector<Dependencies> nodes = trace_from_outputs(graph, is_subgraph);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int i = 0; i < graph.node_size(); ++i) {
    if (nodes[i].needed && nodes[i].unmet == 0) ready.push(i);
  }
  std::vector<const onnx::NodeProto*> order;
  while (!ready.empty()) {
    const int index = ready.top();
    ready.pop();
    order.push_back(&graph.node(index));
    for (const int reader : nodes[index].readers) {
      if (--nodes[reader].unmet == 0) ready.push(reader);
    }
  }
  for (int i = 0; i < graph.node_size(); ++i) {
    if (nodes[i].unmet > 0) fail_input("node {} depends on a cycle", quote(graph.node(i).name()));
  }
  return order;
}

}  // namespace quantc::onnx_io
