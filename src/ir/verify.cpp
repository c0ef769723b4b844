#include "ir/verify.h"

#include <unordered_set>

#include "support/text.h"

namespace quantc::inline ir {

void verify_structure(const Graph& graph) {
  std::unordered_map<const Value*, std::vector<const Node*>> readers;  // of each defined value
  std::unordered_set<std::string_view> names;
  for (const Port& port : graph.inputs()) readers[port.value];
  for (const Value& value : graph.values()) {
    if (!names.insert(value.name()).second)
      fail_internal("two values are named {}", quote(value.name()));
    if (value.constant() == nullptr) continue;
    if (value.constant()->type() != value.type)
      fail_internal("the constant {} has the wrong type", quote(value.name()));
    readers[&value];
  }
  for (const Node& node : graph.nodes()) {
    for (const Value* input : node.inputs()) {
      if (input == nullptr) continue;
      const auto found = readers.find(input);
      if (found == readers.end())
        fail_internal("{} reads a value that is not yet defined", describe(node));
      found->second.push_back(&node);
    }
    for (const Value* output : node.outputs()) {
      if (output->producer() != &node || !readers.try_emplace(output).second) {
        fail_internal("{} has more than one definition", quote(output->name()));
      }
    }
  }
  for (const Port& port : graph.outputs()) {
    if (!readers.contains(port.value) || !port.value->is_graph_output()) {
      fail_internal("the output {} is not defined", quote(port.name));
    }
  }
  for (auto& [value, found] : readers) {
    std::vector<const Node*> listed(value->users().begin(), value->users().end());
    std::ranges::sort(listed);
    std::ranges::sort(found);
    if (listed != found) fail_internal("the users of {} are out of date", quote(value->name()));
  }
}

}  // namespace quantc::inline ir
