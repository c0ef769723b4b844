#include "codegen/cpu/layers.h"
#include "kernels/integer/attention.h"
#include "ops/operator.h"

namespace quantc::codegen {
namespace {

using kernels::IntMatMulParams;

int whole_lines(int64_t bytes) {
  return static_cast<int>(kernels::round_up<int64_t>(bytes, kernels::kCacheLine));
}

/// Each band packs the right factor anew, so there are only as many as cores and cache call for.
int count_row_bands(const IntMatMulParams& p, int row_bytes, const target::Target& target) {
  constexpr int kWantedTasks = 24;
  constexpr int kLeastRows = 48;
  const int for_cores = std::min(kWantedTasks / p.right_batch.count(), p.rows / kLeastRows);
  const int for_cache = p.rows / std::max(target.caches.second / 8 / row_bytes, target.tile().rows);
  return std::max({1, for_cores, for_cache});
}

/// Returns the bytes of scratch memory.
int cut_into(int bands, IntMatMulParams& p, const kernels::Tile& tile) {
  const int64_t band_rows = kernels::ceil_div(p.rows, bands);
  const int row_bytes = whole_lines(int64_t{p.depth} * tile.operand_bytes());
  p.bands = bands;
  p.terms_offset =
      whole_lines(int64_t{4} * kernels::ceil_div(p.depth, tile.depth) * tile.vectors * tile.lanes);
  p.operands_offset = p.terms_offset + whole_lines(band_rows * 4);
  p.operand_stride = row_bytes / tile.operand_bytes();
  return whole_lines(p.operands_offset + band_rows * row_bytes);
}

}  // namespace

void lower_banded_product(Lowering& to, const Step& step) {
  const target::Target& target = to.backend.target();
  const Node& node = step.node();
  IntMatMulParams p = product_params(node, step.inputs[0], step.inputs[1], step.outputs[0]);
  const int scratch = cut_into(count_row_bands(p, p.depth, target), p, target.tile());
  to.add(step,
         to.kernel("matmul.h", {"int_matmul", to.output_type(node)}, p,
                   p.right_batch.count() * p.bands, scratch),
         multiply_adds(node));
}

void lower_attention(Lowering& to, const Step& step) {
  const target::Target& target = to.backend.target();
  const std::vector<const Node*>& nodes = step.nodes;
  IntMatMulParams scores = product_params(*nodes[0], step.inputs[0], step.inputs[1], {});
  kernels::NormalizeParams softmax = normalize_params(*nodes[1], axis_of(*nodes[1]));
  IntMatMulParams mixture = product_params(*nodes[2], {}, step.inputs[2], step.outputs[0]);
  const int stride = whole_lines(softmax.length);
  scores.output_stride = softmax.input_stride = mixture.left_stride = softmax.output_stride =
      stride;
  const int row_bytes = static_cast<int>(sizeof(float)) * stride;
  const int bands = count_row_bands(scores, row_bytes, target);
  const int64_t band_rows = kernels::ceil_div(scores.rows, bands);
  const int scores_offset = std::max(
      {cut_into(bands, scores, target.tile()), cut_into(bands, mixture, target.tile()), row_bytes});
  const kernels::AttentionParams params{scores, softmax, mixture, scores_offset,
                                        whole_lines(scores_offset + band_rows * row_bytes)};
  const CppName name("attention", to.output_type(*nodes[0]), to.output_type(*nodes[1]),
                     to.output_type(*nodes[2]));
  to.add(step,
         to.kernel("attention.h", name, params, scores.right_batch.count() * bands,
                   params.shares_offset + band_rows * stride + kernels::kReadSlack),
         multiply_adds(*nodes[0]) + multiply_adds(*nodes[2]));
}

}  // namespace quantc::codegen
