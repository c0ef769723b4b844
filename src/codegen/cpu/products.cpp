#include "codegen/cpu/layers.h"
#include "kernels/integer/attention.h"
#include "ops/matmul.h"
#include "ops/operator.h"

namespace quantc::codegen {
namespace {

using Product = Sized<kernels::IntMatMulParams>;

Dim whole_lines(const Dim& bytes) {
  return ceil_div(bytes, kernels::kCacheLine) * kernels::kCacheLine;
}

Dim rows_of(const Node& product) { return dims_of(product.output()).rbegin()[1]; }

int64_t bytes_in(const Value* value) { return static_cast<int64_t>(info(value->dtype()).size); }

/// Each band packs the right factor anew, so there are only as many as cores and cache call for.
Dim count_row_bands(const Node& product, const Dim& row_bytes, const target::Target& target) {
  constexpr int kWantedTasks = 24;
  constexpr int kLeastRows = 48;
  const Dim rows = rows_of(product);
  const Dim for_cores = min(kWantedTasks / matrix_count(product), rows / kLeastRows);
  const Dim for_cache = rows / max(target.caches.second / 8 / row_bytes, target.tile().rows);
  return max(max(for_cores, for_cache), 1);
}

/// Returns the bytes of scratch memory.
Dim cut_into(const Dim& bands, const Node& product, Product& p, const kernels::Tile& tile) {
  const Dim depth = matmul_depth(product);
  const Dim band_rows = ceil_div(rows_of(product), bands) * bytes_in(product.input(0));
  const Dim row_bytes = whole_lines(depth * tile.operand_bytes());
  const Dim terms = whole_lines(4 * ceil_div(depth, tile.depth) * tile.vectors * tile.lanes);
  const Dim operands = terms + whole_lines(band_rows * 4);
  p.set(p->bands, bands);
  p.set(p->terms_offset, terms);
  p.set(p->operands_offset, operands);
  p.set(p->operand_stride, row_bytes / tile.operand_bytes());
  return operands + band_rows * row_bytes;
}

}  // namespace

void lower_banded_product(Lowering& to, const Step& step) {
  const target::Target& target = to.backend.target();
  const Node& node = step.node();
  Product p = product_params(node, step.inputs[0], step.inputs[1], step.outputs[0]);
  const Dim bands = count_row_bands(node, matmul_depth(node), target);
  const Dim scratch = cut_into(bands, node, p, target.tile());
  to.add(step,
         to.kernel("matmul.h", {"int_matmul", to.output_type(node), stored_type(node.input(0))}, p,
                   matrix_count(node) * bands, scratch),
         open_multiply_adds(node));
}

void lower_attention(Lowering& to, const Step& step) {
  const target::Target& target = to.backend.target();
  const std::array nodes{step.nodes[0], step.nodes.rbegin()[1], step.nodes.back()};
  const Operand& mask = step.inputs[3];
  Product scores = product_params(*nodes[0], step.inputs[0], step.inputs[1], {});
  Sized<kernels::NormalizeParams> softmax = normalize_params(*nodes[1], axis_of(*nodes[1]));
  Product mixture = product_params(*nodes[2], {}, step.inputs[2], step.outputs[0]);
  const Dim stride = whole_lines(dims_of(nodes[1]->output()).back());
  scores.set(scores->output_stride, stride);
  softmax.set(softmax->input_stride, stride);
  softmax.set(softmax->output_stride, stride);
  mixture.set(mixture->left_stride, stride);
  const Dim row_bytes = sizeof(float) * stride;
  const Dim bands = count_row_bands(*nodes[0], row_bytes, target);
  const Dim band_rows = ceil_div(rows_of(*nodes[0]), bands);
  const Dim scores_offset = max(max(cut_into(bands, *nodes[0], scores, target.tile()),
                                    cut_into(bands, *nodes[2], mixture, target.tile())),
                                whole_lines(softmax_scratch(*nodes[1])));
  const Dim shares_offset = scores_offset + band_rows * row_bytes;
  const auto params = Sized<kernels::AttentionParams>::of(
      scores, softmax, mixture, scores_offset, shares_offset, batch_strides(*nodes[0], mask),
      mask.shape.size() < 2 || mask.shape.rbegin()[1].is(1) ? Dim(0)
                                                            : mask.view.strides.rbegin()[1]);
  const CppName name("attention", to.output_type(*nodes[0]), to.output_type(*nodes[1]),
                     to.output_type(*nodes[2]), stored_type(nodes[0]->input(0)));
  to.add(step,
         to.kernel("attention.h", name, params, matrix_count(*nodes[0]) * bands,
                   shares_offset + band_rows * stride * bytes_in(nodes[1]->output()) +
                       kernels::kReadSlack),
         open_multiply_adds(*nodes[0]) + open_multiply_adds(*nodes[2]));
}

}  // namespace quantc::codegen
