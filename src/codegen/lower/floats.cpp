// The float steps between the layers.

#include <fmt/ranges.h>

#include "codegen/lower/lowering.h"
#include "codegen/plan/pointwise.h"
#include "kernels/integer/dynamic_range.h"
#include "kernels/integer/softmax.h"

namespace quantc::codegen {

void lower_pointwise(Lowering& to, const Step& step) {
  const PointwiseChain chain = PointwiseChain::of(step.nodes);
  const Operand& output = step.outputs[0];
  Sized<kernels::PointwiseParams> p;
  std::vector<Dims> strides{output.view.strides};
  for (size_t i = 0; i < chain.sources.size(); ++i) {
    const auto& qparams = chain.sources[i].qparams;
    strides.push_back(step.inputs[i].view.strides);
    p->sources[i] = {static_cast<int>(info(step.inputs[i].value->dtype()).size),
                     qparams ? stored_zero_point(qparams->dtype, qparams->zero_point) : 0,
                     qparams ? qparams->scale : 1};
  }
  CppName name("pointwise", to.isa, stored_type(output.value), chain.sources.size());
  for (size_t i = 0; i < chain.operations.size(); ++i) {
    const auto& [function, operands, alpha, beta] = chain.operations[i];
    name.arguments.push_back(fmt::format("Apply<{}, {}>", function, fmt::join(operands, ", ")));
    p->constants[i] = {alpha, beta};
  }
  const auto order = make_walk<kernels::PointwiseWalk>(output.shape, strides, 0);
  p.set(p->walk, order.walk);
  p->output = step.node().op == kQuantize
                  ? output_params(step.node())
                  : kernels::OutputParams{0, 0, -INFINITY, INFINITY, 0, 0, 1};
  to.add(step,
         to.kernel("pointwise.h", name, p, task_count(product_of(output.shape), order.blocks)));
}

void lower_softmax_across(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const size_t axis = axis_of(node);
  const Dims& from = step.inputs[0].view.strides;
  const Dims& into = step.outputs[0].view.strides;
  Dims others = step.outputs[0].shape;
  const Dim length = std::exchange(others[axis], 1);
  const WalkDims order = make_walk(others, {into, from}, 0);
  auto p = Sized<kernels::SoftmaxAcrossParams>::of(order.walk, normalize_params(node, axis));
  p.set(p->softmax.input_stride, from[axis]);
  p.set(p->softmax.output_stride, into[axis]);
  to.add(step, to.kernel("softmax.h",
                         {"softmax_across", to.output_type(node), stored_type(node.input(0))}, p,
                         task_count(2 * count_of(node.output()), order.blocks),
                         length * 4 * sizeof(float) * kernels::kSoftmaxRun));
}

void lower_dynamic_range(Lowering& to, const Step& step) {
  const Dim count = count_of(step.node().output());
  const Dim parts = task_count(count, count);
  const auto p = Sized<kernels::DynamicRangeParams>::of(count, parts, std::ssize(step.outputs));
  const Address data = to.address(step.inputs[0]);
  const Address ranges = to.program.add_activation(2 * sizeof(float) * parts);
  to.program.add_call({step.name(),
                       to.kernel("dynamic_range.h", {"find_ranges", to.isa}, p, parts),
                       {data},
                       {ranges}});
  to.program.add_call({step.name(),
                       to.kernel("dynamic_range.h", {"quantize_to_range", to.isa}, p, parts),
                       {data, ranges},
                       to.addresses(step.outputs)});
}

}  // namespace quantc::codegen
