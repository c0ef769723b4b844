#include "codegen/lower/lowering.h"
#include "codegen/plan/fusion.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

Sized<kernels::MaskParams> mask_params(const Masking& masking, const Operand& mask) {
  using Mask = kernels::MaskParams;
  const Dims& strides = mask.view.strides;
  return Sized<Mask>::of(!masking.filler            ? Mask::kAdded
                         : masking.fills_where_true ? Mask::kFillsWhereTrue
                                                    : Mask::kFillsWhereFalse,
                         masking.filler.value_or(0), batch_strides(*masking.node, mask),
                         strides.rbegin()[1], strides.back());
}

}  // namespace

SizedStrides batch_strides(const Node& product, const Operand& matrices) {
  if (matrices.value == nullptr) return {};
  const Dims shape = dims_of(product.output());
  Dims strides(shape.size() - std::max<size_t>(matrices.shape.size(), 2));
  for (size_t i = 0; i + 2 < matrices.shape.size(); ++i)
    strides.push_back(matrices.shape[i].is(1) ? 0 : matrices.view.strides[i]);
  return make_strides(Dims(shape.begin(), shape.end() - 2), strides);
}

Sized<kernels::IntMatMulParams> product_params(const Node& node, const Operand& left,
                                               const Operand& right, const Operand& output) {
  const Dims shape = dims_of(node.output());
  const auto from_end = [](const Operand& matrices, size_t place) {
    const Dims& strides = matrices.view.strides;
    return strides.empty() ? 0 : strides[strides.size() - place];
  };
  const Dim depth = dims_of(node.input(0)).back();
  Sized<kernels::IntMatMulParams> p;
  p.set(p->rows, shape.rbegin()[1]);
  p.set(p->depth, depth);
  p.set(p->columns, shape.back());
  p.set(p->left_batch, batch_strides(node, left));
  p.set(p->left_stride, from_end(left, 2));
  p.set(p->right_batch, batch_strides(node, right));
  // An axis of one element may have any stride.
  const bool by_depth = !depth.is(1) && from_end(right, 2).is(1);
  p.set(p->right_depth_stride, by_depth ? 1 : from_end(right, 2));
  p.set(p->right_column_stride, by_depth ? from_end(right, 1) : 1);
  p.set(p->output_batch, batch_strides(node, output));
  p.set(p->output_stride, from_end(output, 2));
  p->left_zero_point = stored_zero_points(node)[0];
  p->right_zero_point = stored_zero_points(node)[1];
  p->multiplier = node.attributes.get<float>("multiplier");
  p->output = output_params(node);
  p->bands = 1;
  return p;
}

AttentionCall AttentionCall::of(const Lowering& to, const Step& step) {
  const Node& scores = *step.nodes[0];
  const Node& softmax = **std::ranges::find(step.nodes, kIntSoftmax, &Node::op);
  const Node& mixture = step.node();
  Sized<kernels::AttentionParams> p;
  p.set(p->scores, product_params(scores, step.inputs[0], step.inputs[1], {}));
  p.set(p->scores.right_column_stride, step.inputs[1].view.strides.back());
  p.set(p->softmax, normalize_params(softmax, axis_of(softmax)));
  p.set(p->mixture, product_params(mixture, {}, step.inputs[2], step.outputs[0]));
  const std::vector<Masking> maskings = maskings_of(step);
  for (size_t i = 0; i < maskings.size(); ++i)
    p.set(p->masks[i], mask_params(maskings[i], step.inputs[3 + i]));
  const OutputFormat format = OutputFormat::of(scores);
  const bool is_plain = format.dtype == DType::kF32 && format.activation.is_none() &&
                        format.low == -INFINITY && format.high == INFINITY;
  return {{"attention", is_plain ? CppName("void") : to.output_type(scores),
           to.output_type(softmax), to.output_type(mixture), stored_type(scores.input(0))},
          p,
          open_multiply_adds(scores) + open_multiply_adds(mixture)};
}

}  // namespace quantc::codegen
