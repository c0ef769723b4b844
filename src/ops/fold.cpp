#include "ops/fold.h"

#include <algorithm>

#include "ops/builder.h"
#include "ops/operator.h"
#include "ops/trace.h"

namespace quantc::inline ops {
namespace {

/// A few bytes of a file can ask for any amount of memory and time.
void charge_for_folding(Graph& graph, const Node& node) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  constexpr int64_t kMostMacs = int64_t{1} << 35;
  constexpr size_t kWidestCast = 8;
  size_t taken = 0;
  size_t made = 0;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->constant() != nullptr) taken += input->type.bytes();
  }
  for (const Value* output : node.outputs()) {
    if (is_static(output->shape())) made += output->type.bytes();
  }
  if (made > kWidestCast * taken) graph.generated_bytes += made;
  if (graph.generated_bytes <= kMostBytes && made <= std::max(kMostBytes, taken) &&
      multiply_adds(node) <= kMostMacs)
    return;
  fail_input(
      "{}: folding its constants passes the limit of 1 GiB of new data, or of 2^35 multiply-adds; "
      "check the model's shapes",
      describe(node));
}

Tensors known_results(Graph& graph, const Node& node) {
  const Operator& op = operator_of(node);
  if (const Tensor* traced = known_tensor(node.output());
      traced != nullptr && node.outputs().size() == 1)
    return {*traced};
  const bool is_constant = std::ranges::all_of(node.inputs(), [](const Value* input) {
    return input == nullptr || input->constant() != nullptr;
  });
  if (is_constant) charge_for_folding(graph, node);
  if (op.fold != nullptr) {
    auto result = op.fold(node);
    return result ? Tensors{std::move(*result)} : Tensors();
  }
  if (!is_constant || !can_evaluate(node)) return {};
  std::vector<const Tensor*> inputs;
  for (const Value* input : node.inputs())
    inputs.push_back(input != nullptr ? input->constant() : nullptr);
  return evaluate(node, inputs);
}

}  // namespace

Values try_fold(Graph& graph, Node& node) {
  Tensors results = known_results(graph, node);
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

}  // namespace quantc::inline ops
