#include "onnx/node_order.h"

#include <queue>
#include <unordered_map>

#include "support/error.h"
#include "support/text.h"

namespace quantc {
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

struct Dependencies {
  bool needed = false;
  int unmet = 0;
  std::vector<int> readers;
};

std::vector<Dependencies> trace_from_outputs(const onnx::GraphProto& graph) {
  const auto definitions = find_definitions(graph);
  std::vector<Dependencies> nodes(static_cast<size_t>(graph.node_size()));
  std::vector<int> pending;
  const auto read = [&](const std::string& name, int reader) {
    const auto found = definitions.find(name);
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
    for (const std::string& name : graph.node(index).input()) {
      if (!name.empty()) read(name, index);
    }
  }
  return nodes;
}

}  // namespace

std::vector<const onnx::NodeProto*> needed_nodes_in_order(const onnx::GraphProto& graph) {
  std::vector<Dependencies> nodes = trace_from_outputs(graph);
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

}  // namespace quantc
