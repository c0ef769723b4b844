#include "kernels/integer/elementwise.h"

#include "codegen/lower/lowering.h"
#include "kernels/integer/convert.h"

namespace quantc::codegen {
namespace {

/// Through the output, the first input and a third tensor with these strides.
kernels::Walk walk_of(const Step& step, size_t leader, Ints third = {}) {
  const Operand& output = step.outputs[0];
  third.resize(output.shape.size());
  return make_walk(output.shape, {output.view.strides, step.inputs[0].view.strides, third}, leader);
}

/// Of a term for each entry of the node's axis, if it has one.
Ints term_strides(const Node& node) {
  Ints strides(node.output()->shape().size());
  if (node.attributes.has("axis")) strides[axis_of(node)] = 1;
  return strides;
}

int walk_tasks(const Step& step, const kernels::Walk& walk) {
  return vector_tasks(element_count(step.outputs[0].shape), walk.blocks());
}

}  // namespace

void lower_copy(Lowering& to, const Step& step) {
  // Short runs, such as the three channels of an image, would spend their time on the loop.
  constexpr int kShortRun = 16;
  const Operand& output = step.outputs[0];
  kernels::Walk walk = walk_of(step, 0);
  const kernels::Walk by_source = walk_of(step, 1);
  if (walk.columns < std::min(kShortRun, by_source.columns)) walk = by_source;
  const kernels::ConvertParams params{walk,
                                      step.inputs[0].view.shifted != output.view.shifted ? 128 : 0};
  to.add(step, to.kernel("convert.h",
                         {"convert", fmt::format("uint{}_t", 8 * info(output.value->dtype()).size)},
                         params, task_count(element_count(output.shape), walk.blocks())));
}

void lower_table(Lowering& to, const Step& step) {
  std::vector<uint8_t> table;
  for (const int q : step.node().input(1)->constant()->as_vector<int>())
    table.push_back(stored_zero_point(step.node().output()->dtype(), q));
  const kernels::Walk walk = walk_of(step, 0);
  KernelCall call = to.kernel("elementwise.h", {"look_up", to.isa}, walk, walk_tasks(step, walk));
  call.tables = {Tensor::list(table)};
  to.add(step, std::move(call));
}

void lower_affine(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const kernels::AffineParams params{walk_of(step, 0, term_strides(node)), output_params(node)};
  to.add(step, to.kernel("elementwise.h", {"affine", to.output_type(node)}, params,
                         walk_tasks(step, params.walk)));
}

void lower_combine(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const size_t first = step.inputs[0].value == node.input(0) ? 0 : 1;
  const auto [a, b] = stored_zero_points(node, first);
  const auto& multipliers = node.attributes.get<std::vector<float>>("multipliers");
  const kernels::CombineParams params{
      walk_of(step, 0, step.inputs[1].view.strides),
      {a, b},
      {multipliers[first % multipliers.size()], multipliers[(1 - first) % multipliers.size()]},
      output_params(node)};
  to.add(step, to.kernel("elementwise.h", {"combine", to.output_type(node), node.op == kIntMul},
                         params, walk_tasks(step, params.walk)));
}

void lower_quantize(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const kernels::QuantizeFloatsParams params{walk_of(step, 1, term_strides(node)),
                                             output_params(node)};
  to.add(step, to.kernel("convert.h", {"quantize_floats", to.isa, node.input(2) != nullptr}, params,
                         walk_tasks(step, params.walk)));
}

}  // namespace quantc::codegen
