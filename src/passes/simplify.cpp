#include "passes/simplify.h"

#include "ops/builder.h"
#include "ops/operator.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

Value* simpler_form(Graph& graph, Node& node) {
  Builder build(graph, node);
  if (const auto expand = operator_of(node).expand) return expand(build, node);
  for (const auto rules :
       {simplify_activation, simplify_normalization, simplify_arithmetic, simplify_ceil_mode,
        simplify_padding, sink_transposes, simplify_layout}) {
    if (Value* result = rules(build, node)) return result;
  }
  return nullptr;
}

}  // namespace

void simplify(Graph& graph) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (Node* node : graph.node_list()) {
      const Value* newest = &graph.values().back();
      Value* result = simpler_form(graph, *node);
      if (result == nullptr) continue;
      const bool is_new = result == &graph.values().back() && result != newest;
      if (is_new) {
        graph.supersede(node->output(), result);
      } else {
        graph.replace_uses(node->output(), result);
      }
      Graph::detach(*node);
      changed = true;
    }
    graph.remove_unused();
  }
}

}  // namespace quantc::passes
