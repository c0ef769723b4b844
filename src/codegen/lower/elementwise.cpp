#include "kernels/integer/elementwise.h"

#include "codegen/lower/lowering.h"
#include "kernels/integer/convert.h"

namespace quantc::codegen {
namespace {

/// Through the output, the first input and a third tensor with these strides.
WalkDims walk_of(const Step& step, size_t leader, Dims third = {}) {
  const Operand& output = step.outputs[0];
  third.resize(output.shape.size());
  return make_walk(output.shape, {output.view.strides, step.inputs[0].view.strides, third}, leader);
}

/// Of a term for each entry of the node's axis, if it has one.
Dims term_strides(const Node& node) {
  Dims strides(node.output()->shape().size());
  if (node.attributes.has("axis")) strides[axis_of(node)] = 1;
  return strides;
}

Dim walk_tasks(const Step& step, const WalkDims& order) {
  return vector_tasks(product_of(step.outputs[0].shape), order.blocks);
}

}  // namespace

void lower_copy(Lowering& to, const Step& step) {
  // Short runs, such as the three channels of an image, would spend their time on the loop.
  constexpr int kShortRun = 16;
  const Operand& output = step.outputs[0];
  WalkDims order = walk_of(step, 0);
  const WalkDims by_source = walk_of(step, 1);
  const OpenAxes& open = to.program.open;
  if (open.usual(order.columns) < std::min<int64_t>(kShortRun, open.usual(by_source.columns)))
    order = by_source;
  const auto params = Sized<kernels::ConvertParams>::of(
      order.walk, step.inputs[0].view.shifted != output.view.shifted ? 128 : 0);
  to.add(step, to.kernel("convert.h",
                         {"convert", fmt::format("uint{}_t", 8 * info(output.value->dtype()).size)},
                         params, task_count(product_of(output.shape), order.blocks)));
}

void lower_table(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const DType dtype = node.output()->dtype();
  Ints table = node.input(1)->constant()->as_vector<int64_t>();
  for (int64_t& q : table) q = stored_zero_point(dtype, q);
  const WalkDims order = walk_of(step, 0);
  const CppName name =
      is_wide(node.input(0)->dtype()) || is_wide(dtype)
          ? CppName("look_up_wide", stored_type(node.input(0)), stored_type(node.output()))
          : CppName("look_up", to.isa);
  KernelCall call = to.kernel("elementwise.h", name, order.walk, walk_tasks(step, order));
  call.tables = {
      Tensor::from_integers({is_wide(dtype) ? dtype : DType::kU8, {std::ssize(table)}}, table)};
  to.add(step, std::move(call));
}

void lower_affine(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const WalkDims order = walk_of(step, 0, term_strides(node));
  const auto params = Sized<kernels::AffineParams>::of(order.walk, output_params(node));
  to.add(step,
         to.kernel("elementwise.h", {"affine", to.output_type(node), stored_type(node.input(0))},
                   params, walk_tasks(step, order)));
}

void lower_combine(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const size_t first = step.inputs[0].value == node.input(0) ? 0 : 1;
  const auto [a, b] = stored_zero_points(node, first);
  const auto& multipliers = node.attributes.get<std::vector<float>>("multipliers");
  const WalkDims order = walk_of(step, 0, step.inputs[1].view.strides);
  Sized<kernels::CombineParams> params{
      {{},
       {a, b},
       {multipliers[first % multipliers.size()], multipliers[(1 - first) % multipliers.size()]},
       output_params(node)}};
  params.set(params->walk, order.walk);
  to.add(step, to.kernel("elementwise.h",
                         {"combine", to.output_type(node), node.op == kIntMul,
                          stored_type(step.inputs[0].value), stored_type(step.inputs[1].value)},
                         params, walk_tasks(step, order)));
}

void lower_quantize(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const WalkDims order = walk_of(step, 1, term_strides(node));
  const auto params = Sized<kernels::QuantizeFloatsParams>::of(order.walk, output_params(node));
  to.add(step, to.kernel("convert.h",
                         {"quantize_floats", to.isa, stored_type(node.output()),
                          node.input(2) != nullptr},
                         params, walk_tasks(step, order)));
}

}  // namespace quantc::codegen
