#include "codegen/plan/callers_buffers.h"

#include <algorithm>

namespace quantc::codegen {
namespace {

constexpr size_t kFirstSteps = 4;
constexpr size_t kLastSteps = 8;

/// Other kernels may read a little past an operand's end.
bool reads_only_its_operands(StepKind kind) {
  using enum StepKind;
  return kind == kCopy || kind == kImage || kind == kPixels || kind == kRounding ||
         kind == kPointwise || kind == kPortable;
}

ptrdiff_t uses_of(size_t buffer, const std::vector<Operand>& operands) {
  return std::ranges::count_if(operands, [&](const Operand& operand) {
    return operand.value != nullptr && operand.view.buffer == buffer;
  });
}

/// Whether the port is all of a buffer, which only steps from `begin` to `end` touch.
bool can_be_callers(const Schedule& schedule, const Operand& port, size_t begin, size_t end) {
  const size_t buffer = port.view.buffer;
  const Dim bytes = product_of(port.shape) * static_cast<int64_t>(info(port.value->dtype()).size);
  if (schedule.buffers[buffer].constant != nullptr || schedule.buffers[buffer].bytes != bytes ||
      uses_of(buffer, schedule.inputs) + uses_of(buffer, schedule.outputs) > 1)
    return false;
  for (size_t i = 0; i < schedule.steps.size(); ++i) {
    const Step& step = schedule.steps[i];
    const bool reads = uses_of(buffer, step.inputs) > 0;
    if (!reads && uses_of(buffer, step.outputs) == 0) continue;
    if (i < begin || i >= end || (reads && !reads_only_its_operands(step.kind))) return false;
  }
  return true;
}

}  // namespace

void use_callers_buffers(Schedule& schedule) {
  const size_t first = schedule.shape_steps;
  const size_t end = schedule.steps.size();
  const auto mark = [&](const Operand& port, size_t from, size_t to) {
    schedule.buffers[port.view.buffer].is_callers |= can_be_callers(schedule, port, from, to);
  };
  for (const Operand& input : schedule.inputs) mark(input, first, first + kFirstSteps);
  // The shapes that a run finds come last, and are not the caller's.
  for (size_t i = 0; i + schedule.bounded.size() < schedule.outputs.size(); ++i)
    mark(schedule.outputs[i], end - std::min(end - first, kLastSteps), end);
}

}  // namespace quantc::codegen
