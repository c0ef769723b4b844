#include "codegen/lower/lowering.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {

kernels::IntMatMulParams product_params(const Node& node, const Operand& left, const Operand& right,
                                        const Operand& output) {
  const Shape& shape = node.output()->shape();
  const Shape batch(shape.begin(), shape.end() - 2);
  const auto from_end = [](const Operand& matrices, size_t place) {
    const Ints& strides = matrices.view.strides;
    return strides.empty() ? 0 : static_cast<int>(strides[strides.size() - place]);
  };
  const auto batch_strides = [&](const Operand& matrices) {
    if (matrices.value == nullptr) return kernels::Strides();
    Ints strides(shape.size() - matrices.shape.size());
    for (size_t i = 0; i + 2 < matrices.shape.size(); ++i)
      strides.push_back(matrices.shape[i] == 1 ? 0 : matrices.view.strides[i]);
    return make_strides(batch, strides);
  };
  kernels::IntMatMulParams p{};
  p.rows = static_cast<int>(shape[batch.size()]);
  p.depth = static_cast<int>(node.input(0)->shape().back());
  p.columns = static_cast<int>(shape.back());
  p.left_batch = batch_strides(left);
  p.left_stride = from_end(left, 2);
  p.right_batch = batch_strides(right);
  // An axis of one element may have any stride.
  const bool by_depth = p.depth > 1 && from_end(right, 2) == 1;
  p.right_depth_stride = by_depth ? 1 : from_end(right, 2);
  p.right_column_stride = by_depth ? from_end(right, 1) : 1;
  p.output_batch = batch_strides(output);
  p.output_stride = from_end(output, 2);
  p.left_zero_point = stored_zero_points(node)[0];
  p.right_zero_point = stored_zero_points(node)[1];
  p.multiplier = node.attributes.get<float>("multiplier");
  p.output = output_params(node);
  p.bands = 1;
  return p;
}

}  // namespace quantc::codegen
