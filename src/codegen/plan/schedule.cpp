#include "codegen/plan/schedule.h"

#include "codegen/plan/operands.h"
#include "codegen/plan/view.h"
#include "support/text.h"

namespace quantc::codegen {
namespace {

std::string lines_of(const Schedule& schedule, const char* verb,
                     const std::vector<Operand>& operands) {
  std::string lines;
  for (const auto& [value, shape, view] : operands) {
    if (value == nullptr) continue;
    const std::string place = schedule.buffers[view.buffer].constant != nullptr
                                  ? "stored"
                                  : fmt::format("in buffer {}", view.buffer);
    lines += fmt::format("{} {}: {}[{}] {}{}, strides [{}]{}\n", verb, printable(value->name()),
                         info(value->dtype()).name, to_string(shape, " x "), place,
                         view.origin.is(0) ? "" : " from " + to_string(view.origin),
                         to_string(view.strides, ", "), view.shifted ? ", plus 128" : "");
  }
  return lines;
}

}  // namespace

Dim Operand::row_stride(size_t axis) const {
  return value != nullptr ? stride_between_rows(shape, view.strides, axis).value() : 0;
}

const std::string& Step::name() const {
  if (nodes.empty()) return outputs.at(0).value->name();
  return kind == StepKind::kFloatNorm ? nodes[nodes.size() - 2]->name : node().name;
}

std::string Schedule::text() const {
  std::string text = lines_of(*this, "input", inputs);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    text += fmt::format("step {}{}: {}\n", i,
                        i < batch_steps   ? ", when the first open axis changes"
                        : i < shape_steps ? ", when the shape changes"
                                          : "",
                        step.choice ? step.choice->kernel.name() : std::string(name_of(step.kind)));
    for (const Node* node : step.nodes)
      text += fmt::format("  runs {}: {}\n", printable(node->name), node->op);
    text += lines_of(*this, "  reads", step.inputs) + lines_of(*this, "  writes", step.outputs);
  }
  return text + lines_of(*this, "output", outputs);
}

}  // namespace quantc::codegen
