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
  const kernels::Tile& tile = to.backend.target().tile();
  AttentionCall call = AttentionCall::of(to, step);
  Sized<kernels::BandedAttentionParams> p;
  p.set<kernels::AttentionParams>(p.known, call.params);
  const auto vectors = kernels::ceil_div<int64_t>(
      to.program.open.usual(dims_of(step.node().output()).back()), tile.lanes);
  const int64_t value_vectors =
      kernels::ceil_div(vectors, kernels::ceil_div<int64_t>(vectors, tile.vectors));
  p->tile = tile;
  p->value_width = static_cast<int>(value_vectors * tile.lanes);
  call.kernel.arguments.push_back(std::to_string(value_vectors));
  to.add(step, to.kernel("attention.h", call.kernel, p), call.macs);
}

}  // namespace quantc::codegen
