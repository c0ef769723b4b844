#include "codegen/plan/plan.h"

#include "codegen/plan/callers_buffers.h"
#include "codegen/plan/operands.h"
#include "codegen/plan/shape_steps.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"

namespace quantc::codegen {
namespace {

void define_reshaped(const Node& node, Layouts& layouts) {
  const Value* input = node.input(0);
  const Dims shape = layouts.dims(node.output());
  for (const View& view :
       layouts.is_scattered(input) ? std::vector<View>() : layouts.stored(input)) {
    if (const auto strides = reshaped_strides(layouts.dims(input), view.strides, shape)) {
      layouts.define_as(node.output(), {view.buffer, view.origin, *strides, view.shifted});
      return;
    }
  }
  const Layouts::Scattered from = layouts.scattered(input);
  if (const auto axes = from.axes.reshaped(shape))
    return layouts.define_scattered(node.output(), {from.view, *axes});
  View dense = layouts.dense(input, from.view.shifted).view;
  dense.strides = dense_strides(shape);
  layouts.define_as(node.output(), dense);
}

/// Returns false for a node that needs a step.
bool define_by_view(const Node& node, Layouts& layouts) {
  const Operator& op = operator_of(node);
  if (node.op == "Concat") {
    layouts.join(node);
  } else if (op.is_view) {
    define_reshaped(node, layouts);
  } else if (node.op == "Transpose" && layouts.is_scattered(node.input(0))) {
    const Layouts::Scattered from = layouts.scattered(node.input(0));
    layouts.define_scattered(node.output(),
                             {from.view, from.axes.transposed(transpose_order(node))});
  } else {
    if (op.strided == nullptr || node.output()->type.count() == 0) return false;
    const View from = layouts.stored(node.input(0)).front();
    const auto read = op.strided(node, from.strides);
    if (!read) return false;
    layouts.define_as(node.output(),
                      {from.buffer, from.origin + read->origin, read->strides, from.shifted});
  }
  return true;
}

/// Each phase is computed on its own, and then spread over the output.
void add_phases(const Step& whole, Layouts& layouts, Schedule& schedule) {
  const kernels::Window w = layer_window(whole.node()).at(schedule.open.usual_sizes());
  const Operand& output = whole.outputs[0];
  const Dim height = output.shape.size() == 4 ? output.shape[2] : 1;
  const Dim& width = output.shape.back();
  const Dim pixel = output.row_stride(1);
  const Dim row = pixel * width;
  for (int y = 0; y < std::min(w.y.stride, w.y.output); ++y) {
    for (int x = 0; x < std::min(w.x.stride, w.x.output); ++x) {
      const Dims shape{output.shape[0], output.shape[1], ceil_div(height - y, w.y.stride),
                       ceil_div(width - x, w.x.stride)};
      const Operand computed = layouts.temporary(output.value, shape);
      schedule.steps.push_back({whole.kind, whole.nodes, whole.inputs, {computed}, {}, {y, x}});
      const View spread{output.view.buffer,
                        output.view.origin + y * row + x * pixel,
                        {row * height, 1, row * w.y.stride, pixel * w.x.stride},
                        output.view.shifted};
      layouts.copy(computed, {output.value, shape, spread});
    }
  }
}

}  // namespace

Schedule plan(const Graph& graph, const Backend& backend, const Choices& choices) {
  Schedule schedule{graph.open};
  Layouts layouts(graph, backend.traits().least_pixel_bytes, schedule);
  for (const Port& port : graph.inputs())
    schedule.inputs.push_back(layouts.define_plain(port.value));
  for (Step& step : fuse(graph)) {
    if (is_only_a_setting(step.node())) continue;
    if (step.kind == StepKind::kPortable && define_by_view(step.node(), layouts)) continue;
    place_operands(step, layouts);
    if (step.kind == StepKind::kImage)
      schedule.buffers[step.inputs[0].view.buffer].is_callers = true;
    if (step.node().op == kIntConvTranspose) {
      add_phases(step, layouts, schedule);
    } else {
      schedule.steps.push_back(std::move(step));
    }
  }
  for (const Port& port : graph.outputs()) schedule.outputs.push_back(layouts.plain(port.value));
  schedule.bounded = graph.bounded;
  for (Step& step : schedule.steps) {
    if (step.kind == StepKind::kLayer)
      step.choice = choose_kernel(Convolution::of(step, graph.open), backend, choices);
  }
  put_shape_steps_first(graph, schedule);
  if (backend.traits().has_streams) use_callers_buffers(schedule);
  verify(schedule, graph);
  return schedule;
}

}  // namespace quantc::codegen
