#include "codegen/plan/shape_steps.h"

#include "ops/operator.h"
#include "ops/trace.h"

namespace quantc::codegen {
namespace {

using ValueSet = std::unordered_set<const Value*>;

ValueSet values_from_data(const Graph& graph) {
  ValueSet found;
  for (const Port& port : graph.inputs()) found.insert(port.value);
  for (const Node& node : graph.nodes()) {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (reads_elements(node, i) && found.contains(node.input(i)))
        found.insert(node.outputs().begin(), node.outputs().end());
    }
  }
  return found;
}

/// Returns how many of the shape steps depend on no open axis but the first.
size_t put_batch_steps_first(const Graph& graph, const std::vector<Buffer>& buffers,
                             std::span<Step> steps) {
  if (graph.open.axes.empty()) return 0;
  const AxisSizes batch{{graph.open.axes[0].name, 1}};
  const auto varies = [&](const Dim& dim) { return !dim.at(batch).is_known(); };
  ValueSet varying;
  for (const Node& node : graph.nodes()) {
    const bool reads_varying =
        std::ranges::any_of(node.inputs(), [&](const Value* x) { return varying.contains(x); });
    for (const Value* result : node.outputs()) {
      if (reads_varying || std::ranges::any_of(dims_of(result), varies) ||
          std::ranges::any_of(result->trace.elements, varies))
        varying.insert(result);
    }
  }
  std::unordered_set<size_t> rewritten;
  const auto changes = [&](const Operand& operand) {
    return operand.value != nullptr &&
           (varying.contains(operand.value) || rewritten.contains(operand.view.buffer) ||
            varies(buffers[operand.view.buffer].bytes));
  };
  std::vector<Step> later;
  size_t count = 0;
  for (const Step& step : steps) {
    if (std::ranges::none_of(step.inputs, changes) && std::ranges::none_of(step.outputs, changes)) {
      steps[count++] = step;
      continue;
    }
    for (const Operand& output : step.outputs) rewritten.insert(output.view.buffer);
    later.push_back(step);
  }
  std::ranges::move(later, steps.subspan(count).begin());
  return count;
}

}  // namespace

void put_shape_steps_first(const Graph& graph, Schedule& schedule) {
  const ValueSet from_data = values_from_data(graph);
  const auto rest = std::stable_partition(
      schedule.steps.begin(), schedule.steps.end(),
      [&](const Step& step) { return !from_data.contains(step.outputs[0].value); });
  schedule.shape_steps = rest - schedule.steps.begin();
  schedule.batch_steps = put_batch_steps_first(
      graph, schedule.buffers, std::span(schedule.steps).first(schedule.shape_steps));
}

}  // namespace quantc::codegen
