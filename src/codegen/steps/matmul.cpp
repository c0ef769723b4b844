#include "codegen/steps.h"
#include "kernels/integer/attention.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

using kernels::IntMatMulParams;

int whole_lines(int64_t bytes) {
  return static_cast<int>(kernels::round_up<int64_t>(bytes, kernels::kCacheLine));
}

/// One product's parameters, as its three matrices are placed.
class Product {
 public:
  Product(const Lowering& to, const Node& node)
      : to_(to),
        node_(node),
        batch_(node.output()->shape().begin(), node.output()->shape().end() - 2) {
    const Ints& zero_points = node.attributes.get<Ints>("input_zero_points");
    params.rows = static_cast<int>(node.output()->shape()[batch_.size()]);
    params.depth = static_cast<int>(node.input(0)->shape().back());
    params.columns = static_cast<int>(node.output()->shape().back());
    params.left_zero_point = stored_zero_point(node.input(0)->dtype(), zero_points[0]);
    params.right_zero_point = stored_zero_point(node.input(1)->dtype(), zero_points[1]);
    params.multiplier = node.attributes.get<float>("multiplier");
    params.output = output_params(node);
  }

  int matrices() const { return static_cast<int>(element_count(batch_)); }
  int64_t macs() const { return node_.output()->type.count() * params.depth; }

  Plan::Buffer place_left() {
    const Value* left = node_.input(0);
    const View view = to_.layouts.along(left, last_axis(left));
    params.left_batch = batch_strides(left, view);
    params.left_step = static_cast<int>(view.steps[last_axis(left) - 1]);
    return view.buffer;
  }

  Plan::Buffer place_right() {
    const Value* right = node_.input(1);
    const size_t last = last_axis(right);
    const bool by_depth = to_.layouts.run_axis(right) == last - 1;
    const View view = to_.layouts.along(right, by_depth ? last - 1 : last);
    params.right_batch = batch_strides(right, view);
    params.right_depth_step = by_depth ? 1 : static_cast<int>(view.steps[last - 1]);
    params.right_column_step = by_depth ? static_cast<int>(view.steps[last]) : 1;
    return view.buffer;
  }

  /// Attention's heads are laid out as the Transpose that joins them wants, which then copies
  /// nothing.
  Plan::Buffer place_output() {
    const Value* result = node_.output();
    const size_t last = last_axis(result);
    const Node* reader = result->only_user();
    const Ints order = reader != nullptr && reader->op == "Transpose"
                           ? reader->attributes.get_or("perm", Ints{})
                           : Ints{};
    View view;
    if (!order.empty() && std::cmp_equal(order.back(), last)) {
      const Ints joined = dense_steps(reader->output()->shape());
      Ints steps(order.size());
      for (size_t i = 0; i < order.size(); ++i) steps[order[i]] = joined[i];
      view = to_.layouts.define_apart(result, steps);
    } else {
      view = to_.layouts.define(result, last);
    }
    params.output_batch = batch_strides(result, view);
    params.output_step = static_cast<int>(view.steps[last - 1]);
    return view.buffer;
  }

  /// Each band packs the right factor anew, so there are only as many as cores and cache call for.
  int bands_for(int row_bytes) const {
    constexpr int kWantedTasks = 24;
    constexpr int kLeastRows = 48;
    const int for_cores = std::min(kWantedTasks / matrices(), params.rows / kLeastRows);
    const int for_cache =
        params.rows / std::max(to_.target.caches.second / 8 / row_bytes, to_.target.tile().rows);
    return std::max({1, for_cores, for_cache});
  }

  /// Returns the bytes of scratch memory.
  int cut_into(int bands) {
    const kernels::Tile& tile = to_.target.tile();
    const int64_t band_rows = kernels::ceil_div(params.rows, bands);
    const int row_bytes = whole_lines(int64_t{params.depth} * tile.operand_bytes());
    params.bands = bands;
    params.terms_offset = whole_lines(int64_t{4} * kernels::ceil_div(params.depth, tile.depth) *
                                      tile.vectors * tile.lanes);
    params.operands_offset = params.terms_offset + whole_lines(band_rows * 4);
    params.operand_step = row_bytes / tile.operand_bytes();
    return whole_lines(params.operands_offset + band_rows * row_bytes);
  }

  IntMatMulParams params{};

 private:
  kernels::Strides batch_strides(const Value* matrices, const View& view) const {
    Ints steps(batch_.size() + 2 - view.steps.size());
    for (size_t i = 0; i + 2 < view.steps.size(); ++i)
      steps.push_back(matrices->shape()[i] == 1 ? 0 : view.steps[i]);
    return make_strides(batch_, steps);
  }

  const Lowering& to_;
  const Node& node_;
  Shape batch_;
};

}  // namespace

void lower_matmul(const Lowering& to, const Node& node) {
  Product product(to, node);
  const Plan::Buffers inputs{product.place_left(), product.place_right()};
  const Plan::Buffer output = product.place_output();
  const int bands = to.target.gpu ? 1 : product.bands_for(product.params.depth);
  const int scratch = to.target.gpu ? 0 : product.cut_into(bands);
  to.plan.add_step(node.name,
                   integer_kernel("matmul.h", fmt::format("int_matmul<{}>", output_type(node)),
                                  product.params, product.matrices() * bands, scratch),
                   inputs, {output});
  to.plan.describe_last_step({product.macs()});
}

void lower_attention(const Lowering& to, const Attention& attention) {
  if (to.target.gpu) {
    lower_matmul(to, *attention.scores);
    lower_softmax(to, *attention.softmax);
    return lower_matmul(to, *attention.mixture);
  }
  Product scores(to, *attention.scores);
  Product mixture(to, *attention.mixture);
  const Plan::Buffers inputs{scores.place_left(), scores.place_right(), mixture.place_right()};
  const Plan::Buffer output = mixture.place_output();

  kernels::NormalizeParams softmax =
      normalize_params(*attention.softmax, last_axis(attention.softmax->output()));
  const int step = whole_lines(softmax.length);
  scores.params.output_step = softmax.input_step = step;
  mixture.params.left_step = softmax.output_step = step;
  const int row_bytes = static_cast<int>(sizeof(float)) * step;
  const int bands = scores.bands_for(row_bytes);
  const int64_t band_rows = kernels::ceil_div(scores.params.rows, bands);
  const int scores_offset = std::max({scores.cut_into(bands), mixture.cut_into(bands), row_bytes});
  const kernels::AttentionParams params{scores.params, softmax, mixture.params, scores_offset,
                                        whole_lines(scores_offset + band_rows * row_bytes)};
  const std::string name =
      fmt::format("attention<{}, {}, {}>", output_type(*attention.scores),
                  output_type(*attention.softmax), output_type(*attention.mixture));
  to.plan.add_step(attention.mixture->name,
                   integer_kernel("attention.h", name, params, scores.matrices() * bands,
                                  params.shares_offset + band_rows * step + kernels::kReadSlack),
                   inputs, {output});
  to.plan.describe_last_step({scores.macs() + mixture.macs()});
}

}  // namespace quantc
