#include <algorithm>

#include "ops/builder.h"
#include "realize/rules.h"

namespace quantc::realize {

void replace_node(Graph& graph, Node& node, Value* value) {
  if (value->is_used() || value->producer() == nullptr) {
    graph.replace_uses(node.output(), value);
  } else {
    graph.supersede(node.output(), value);
  }
  for (std::vector<Node*> unused{&node}; !unused.empty();) {
    Node* next = unused.back();
    unused.pop_back();
    const Values read = next->inputs();
    Graph::detach(*next);
    for (const Value* input : read) {
      Node* producer = input != nullptr ? input->producer() : nullptr;
      if (producer != nullptr && std::ranges::none_of(producer->outputs(), &Value::is_used))
        unused.push_back(producer);
    }
  }
}

void replace_with_integer(Graph& graph, const Node& origin, const Ending& ending,
                          std::string_view op, const Values& inputs, Attributes attributes) {
  ending.format.store_in(attributes);
  replace_node(
      graph, *ending.last,
      Builder(graph, ending.last, origin.name).add(std::string(op), inputs, std::move(attributes)));
}

}  // namespace quantc::realize
