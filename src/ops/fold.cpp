#include "ops/fold.h"

#include "ops/operator.h"

namespace quantc {
namespace {

Tensors known_results(const Node& node) {
  const Operator& op = operator_of(node);
  if (op.fold != nullptr) {
    if (auto result = op.fold(node)) return {std::move(*result)};
  }
  if (!op.is_view && op.kernel == nullptr) return {};
  std::vector<const Tensor*> inputs;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->constant() == nullptr) return {};
    inputs.push_back(input != nullptr ? input->constant() : nullptr);
  }
  return evaluate(node, inputs);
}

}  // namespace

Values try_fold(Graph& graph, Node& node) {
  Tensors results = known_results(node);
  Values constants;
  for (size_t i = 0; i < results.size(); ++i) {
    constants.push_back(graph.add_constant(node.output(i)->name(), std::move(results[i])));
    graph.supersede(node.output(i), constants.back());
  }
  if (!constants.empty()) Graph::detach(node);
  return constants;
}

}  // namespace quantc
