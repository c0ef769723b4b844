#include "ops/fold.h"

#include "ops/builder.h"
#include "ops/operator.h"
#include "ops/trace.h"

namespace quantc {
namespace {

Tensors known_results(const Node& node) {
  const Operator& op = operator_of(node);
  if (const Tensor* traced = known_tensor(node.output());
      traced != nullptr && node.outputs().size() == 1)
    return {*traced};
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

Tensor evaluate_once(const std::string& op, const Tensors& inputs, Attributes attributes) {
  Graph scratch;
  Builder build(scratch);
  Values constants;
  for (const Tensor& input : inputs) constants.push_back(build.constant(input));
  Value* result = build.add(op, constants, std::move(attributes));
  if (const auto expand = find_operator(op)->expand) result = expand(build, *result->producer());
  scratch.add_output("result", result);
  scratch.remove_unused();
  for (Node* node : scratch.node_list()) {
    assign_types(*node);
    try_fold(scratch, *node);
  }
  const Tensor* value = scratch.outputs()[0].value->constant();
  if (value == nullptr) fail_internal("{} cannot be evaluated", op);
  return *value;
}

}  // namespace quantc
