#include <unordered_set>

#include "codegen/plan/operands.h"
#include "ops/integer.h"
#include "ops/operator.h"

namespace quantc::codegen {
namespace {

/// Returns false if the operand has no element.
bool check_bounds(const Schedule& schedule, const Operand& operand) {
  const auto& [value, dims, view] = operand;
  const Shape shape = schedule.open.usual(dims);
  if (value == nullptr || element_count(shape) == 0) return false;
  if (view.buffer >= schedule.buffers.size() || view.strides.size() != shape.size())
    fail_internal("{} has no proper view", value->name());
  const Ints strides = schedule.open.usual(view.strides);
  int64_t first = schedule.open.usual(view.origin);
  int64_t last = first;
  for (size_t i = 0; i < shape.size(); ++i)
    (strides[i] < 0 ? first : last) += strides[i] * (shape[i] - 1);
  if (first < 0 || std::cmp_greater((last + 1) * info(value->dtype()).size,
                                    schedule.open.usual(schedule.buffers[view.buffer].bytes)))
    fail_internal("{} reaches outside its buffer", value->name());
  return true;
}

void check_order(const Schedule& schedule) {
  std::unordered_set<size_t> written;
  const auto write = [&](const Operand& operand) {
    if (!check_bounds(schedule, operand)) return;
    if (schedule.buffers[operand.view.buffer].constant != nullptr)
      fail_internal("{} is written over a constant", operand.value->name());
    written.insert(operand.view.buffer);
  };
  const auto read = [&](const Operand& operand) {
    if (check_bounds(schedule, operand) && !written.contains(operand.view.buffer) &&
        schedule.buffers[operand.view.buffer].constant == nullptr)
      fail_internal("{} is read before it is written", operand.value->name());
  };
  std::ranges::for_each(schedule.inputs, write);
  for (const Step& step : schedule.steps) {
    std::ranges::for_each(step.inputs, read);
    std::ranges::for_each(step.outputs, write);
  }
  std::ranges::for_each(schedule.outputs, read);
}

}  // namespace

void verify(const Schedule& schedule, const Graph& graph) {
  check_order(schedule);
  std::unordered_set<const Node*> run;
  for (const Step& step : schedule.steps) {
    if (step.choice.has_value() != (step.kind == StepKind::kLayer))
      fail_internal("{} lacks a layer's kernel, or has one and is no layer", step.name());
    for (const Node* node : step.nodes) {
      if (!run.insert(node).second && node->op != kIntConvTranspose &&
          step.kind != StepKind::kPointwise)
        fail_internal("{} runs twice", node->name);
    }
  }
  for (const Node& node : graph.nodes()) {
    const Operator& op = operator_of(node);
    if (!run.contains(&node) && !op.is_view && op.strided == nullptr && node.op != "Concat" &&
        !is_only_a_setting(node))
      fail_internal("{} is in no step", node.name);
  }
}

}  // namespace quantc::codegen
