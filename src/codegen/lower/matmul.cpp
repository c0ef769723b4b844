#include "codegen/lower/lowering.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {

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

}  // namespace quantc::codegen
