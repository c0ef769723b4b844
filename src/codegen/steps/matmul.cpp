#include "kernels/integer/matmul.h"

#include "codegen/steps.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

kernels::Strides batch_strides(const Value* factor, const View& view, const Shape& batch) {
  Ints steps(batch.size() + 2 - view.steps.size());
  for (size_t i = 0; i + 2 < view.steps.size(); ++i)
    steps.push_back(factor->shape()[i] == 1 ? 0 : view.steps[i]);
  return make_strides(batch, steps);
}

/// Each band packs the right factor anew, so there are only as many as cores and cache call for.
int matmul_bands(const kernels::IntMatMulParams& p, const kernels::Tile& tile) {
  constexpr int kWantedTasks = 8;
  constexpr int kLeastRows = 48;
  constexpr int64_t kBandOperands = 1 << 16;
  const int for_cores = std::min(kWantedTasks / p.left_batch.count(), p.rows / kLeastRows);
  const auto for_cache =
      static_cast<int>(p.rows / std::max<int64_t>(kBandOperands / p.depth, tile.rows));
  return std::max({1, for_cores, for_cache});
}

}  // namespace

void lower_matmul(const Lowering& to, const Node& node) {
  using kernels::round_up;
  const kernels::Tile& tile = to.target.tile;
  const Value* left = node.input(0);
  const Value* right = node.input(1);
  const View a = to.layouts.along(left, last_axis(left));
  const View b = to.layouts.along(right, std::nullopt);
  const Rows output = to.layouts.define_rows(node.output(), last_axis(node.output()));
  const Shape& shape = node.output()->shape();
  const Shape batch(shape.begin(), shape.end() - 2);
  const Ints& zero_points = node.attributes.get<Ints>("input_zero_points");

  kernels::IntMatMulParams p{};
  p.rows = static_cast<int>(shape[batch.size()]);
  p.depth = static_cast<int>(left->shape().back());
  p.columns = static_cast<int>(shape.back());
  p.left_batch = batch_strides(left, a, batch);
  p.right_batch = batch_strides(right, b, batch);
  p.left_step = static_cast<int>(a.steps[last_axis(left) - 1]);
  p.right_depth_step = static_cast<int>(b.steps[last_axis(right) - 1]);
  p.right_column_step = static_cast<int>(b.steps.back());
  p.output_step = output.step;
  p.left_zero_point = stored_zero_point(left->dtype(), zero_points[0]);
  p.right_zero_point = stored_zero_point(right->dtype(), zero_points[1]);
  p.multiplier = node.attributes.get<float>("multiplier");
  p.bands = matmul_bands(p, tile);
  p.output = output_params(node);

  constexpr int kLine = kernels::kCacheLine;
  const int band_rows = kernels::ceil_div(p.rows, p.bands);
  p.terms_offset =
      round_up(round_up(p.depth, tile.depth) * kernels::kMatMulVectors * tile.lanes, kLine);
  p.operands_offset = p.terms_offset + round_up(band_rows * 4, kLine);
  p.operand_step = round_up(p.depth, kLine / tile.operand_bytes());
  const size_t scratch =
      p.operands_offset + static_cast<size_t>(band_rows) * p.operand_step * tile.operand_bytes();
  to.plan.add_step(node.name,
                   integer_kernel("matmul.h", fmt::format("int_matmul<{}>", output_type(node)), p,
                                  p.left_batch.count() * p.bands, scratch),
                   {a.buffer, b.buffer}, {output.buffer});
}

}  // namespace quantc
