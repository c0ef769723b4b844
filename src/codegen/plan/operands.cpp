#include "codegen/plan/operands.h"

#include <map>

#include "codegen/plan/fusion.h"
#include "codegen/plan/pointwise.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "ops/resize.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

using enum StepKind;

/// The inputs after the first.
void add_terms(Step& step, Layouts& layouts) {
  const Node& node = step.node();
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    if (reads_elements(node, i)) step.inputs.push_back(layouts.plain(node.input(i)));
  }
}

void place_rows(Step& step, Layouts& layouts, size_t axis) {
  step.inputs = {layouts.rows(step.node().input(0), axis)};
  if (is_integer_operator(step.node().op)) add_terms(step, layouts);
  step.outputs = {layouts.define(step.node().output(), axis)};
}

void place_pixels(Step& step, Layouts& layouts) { place_rows(step, layouts, 1); }

void place_softmax(Step& step, Layouts& layouts) {
  place_rows(step, layouts, axis_of(step.node()));
}

/// Long rows that adjoin are better taken as they are.
void place_softmax_across(Step& step, Layouts& layouts) {
  constexpr int64_t kLongRow = 32;
  constexpr int64_t kFewestColumns = 8;
  const Node& node = step.node();
  const Dims shape = layouts.dims(node.output());
  const size_t axis = axis_of(node);
  size_t columns = layouts.run_axis(node.input(0));
  for (size_t i = 0; i < shape.size() && columns == axis && shape[axis].number() < kLongRow; ++i) {
    if (shape[shape.size() - 1 - i].nominal() >= 8 * kFewestColumns) columns = shape.size() - 1 - i;
  }
  if (columns == axis || shape[columns].nominal() < kFewestColumns) {
    step.kind = kSoftmax;
    return place_softmax(step, layouts);
  }
  step.inputs = {layouts.along(node.input(0), columns)};
  step.outputs = {layouts.define_along(node.output(), columns)};
}

void place_layer_norm(Step& step, Layouts& layouts) {
  place_rows(step, layouts, last_axis(step.node().output()));
}

void place_layer(Step& step, Layouts& layouts) {
  const IntLayer layer = IntLayer::of(step.node());
  const size_t axis = channel_axis_of(step.node());
  const auto [data, gate] =
      step.nodes.size() > 1 ? prologue_operands(*step.nodes[0]) : PrologueOperands{layer.data};
  step.inputs = {layouts.rows(data, axis), layouts.rows(layer.residual, axis),
                 layouts.rows(gate, 1), layouts.plain(layer.dynamic_zero_point),
                 layouts.plain(layer.dynamic_scale)};
  step.outputs = {layouts.define(step.node().output(), axis)};
}

/// Its elements adjoin along the depth or along the columns.
Operand right_factor(const Node& product, Layouts& layouts) {
  const Value* right = product.input(1);
  const size_t last = last_axis(right);
  return layouts.along(right, layouts.run_axis(right) == last - 1 ? last - 1 : last);
}

/// Attention's heads are laid out as the Transpose that joins them wants, which then copies
/// nothing.
Operand define_product(const Value* result, Layouts& layouts) {
  const Node* reader = result->only_user();
  const Ints order = reader != nullptr && reader->op == "Transpose"
                         ? reader->attributes.get_or("perm", Ints{})
                         : Ints{};
  if (order.empty() || std::cmp_not_equal(order.back(), last_axis(result)))
    return layouts.define(result, last_axis(result));
  const Dims joined = dense_strides(layouts.dims(reader->output()));
  Dims strides(order.size());
  for (size_t i = 0; i < order.size(); ++i) strides[order[i]] = joined[i];
  return layouts.define_apart(result, strides);
}

void place_product(Step& step, Layouts& layouts) {
  const Node& node = step.node();
  step.inputs = {layouts.along(node.input(0), last_axis(node.input(0))),
                 right_factor(node, layouts)};
  step.outputs = {define_product(node.output(), layouts)};
}

void place_image(Step& step, Layouts& layouts) {
  step.inputs = {layouts.plain(step.nodes[0]->input(0))};
  step.outputs = {
      layouts.define_pixels(step.node().output(), step.kind == kImage ? 1 : axis_of(step.node()))};
}

void place_float_norm(Step& step, Layouts& layouts) {
  const Node& first = *step.nodes[0];
  const bool has_sum = first.op == "Add";
  step.inputs = {layouts.plain(first.input(0)), layouts.plain(has_sum ? first.input(1) : nullptr)};
  step.outputs = {layouts.define(step.node().output(), last_axis(step.node().output()))};
  if (has_sum) step.outputs.push_back(layouts.define_plain(first.output()));
  const Value* normalized = step.node().input(0);
  if (normalized->only_user() == nullptr) step.outputs.push_back(layouts.define_plain(normalized));
}

/// Along `axis` its elements adjoin, or are all one.
Operand broadcast_operand(const Value* value, const Dims& shape, size_t axis, Layouts& layouts) {
  const size_t missing = shape.size() - value->shape().size();
  View view =
      layouts.along(value, axis >= missing ? std::optional(axis - missing) : std::nullopt).view;
  for (size_t i = 0; i < view.strides.size(); ++i)
    view.strides[i] = view.strides[i] * (layouts.dims(value)[i].is(1) ? 0 : 1);
  view.strides.insert(view.strides.begin(), missing, 0);
  return {value, shape, view};
}

void place_attention(Step& step, Layouts& layouts) {
  const Value* queries = step.nodes[0]->input(0);
  const Value* keys = step.nodes[0]->input(1);
  step.inputs = {layouts.along(queries, last_axis(queries)),
                 layouts.along(keys, last_axis(keys) - 1), right_factor(step.node(), layouts)};
  for (const Masking& masking : maskings_of(step)) {
    const Dims shape = layouts.dims(masking.scores);
    step.inputs.push_back(broadcast_operand(masking.mask, shape, shape.size() - 2, layouts));
  }
  step.outputs = {define_product(step.node().output(), layouts)};
}

/// The first source that is as large as the result picks the layout.
void place_chain(Step& step, Layouts& layouts) {
  const Value* result = step.node().output();
  const Dims shape = layouts.dims(result);
  const std::vector<PointwiseChain::Source> sources = PointwiseChain::of(step.nodes).sources;
  const auto leader = std::ranges::find_if(sources, [&](const PointwiseChain::Source& source) {
    return !source.axis && !follows_from_shapes(source.value) &&
           layouts.dims(source.value) == shape;
  });
  const size_t axis = leader != sources.end() ? layouts.run_axis(leader->value) : last_axis(result);
  for (const PointwiseChain::Source& source : sources) {
    if (!source.axis) {
      step.inputs.push_back(broadcast_operand(source.value, shape, axis, layouts));
      continue;
    }
    View terms = layouts.plain(source.value).view;
    terms.strides.assign(shape.size(), 0);
    terms.strides[*source.axis] = 1;
    step.inputs.push_back({source.value, shape, terms});
  }
  step.outputs = {layouts.define_along(result, axis)};
}

/// Both operations commute exactly, so the larger operand goes first and picks the layout.
void place_combine(Step& step, Layouts& layouts) {
  const Node& node = step.node();
  const Dims shape = layouts.dims(node.output());
  const auto size = [&](size_t i) { return product_of(layouts.dims(node.input(i))).nominal(); };
  const size_t first = size(1) > size(0) ? 1 : 0;
  const Value* leader = node.input(first);
  const size_t axis = leader->rank() == 0
                          ? last_axis(node.output())
                          : layouts.run_axis(leader) + shape.size() - leader->shape().size();
  step.inputs = {broadcast_operand(leader, shape, axis, layouts),
                 broadcast_operand(node.input(1 - first), shape, axis, layouts)};
  step.outputs = {layouts.define_along(node.output(), axis)};
}

void place_pointwise(Step& step, Layouts& layouts) {
  const Node& node = step.node();
  const size_t axis = step.kind == kAffine ? axis_of(node) : layouts.run_axis(node.input(0));
  // More channels are better left to a copy, which transposes whole squares.
  constexpr int64_t kFewChannels = 8;
  const bool makes_pixels = step.kind == kRounding &&
                            layouts.placement().wants_pixels(node.output()) &&
                            node.output()->shape()[1] <= kFewChannels;
  step.inputs = {layouts.along(node.input(0), axis)};
  if (step.kind != kTable) add_terms(step, layouts);
  step.outputs = {makes_pixels ? layouts.define(node.output(), 1)
                               : layouts.define_along(node.output(), axis)};
}

void place_plainly(Step& step, Layouts& layouts) {
  const Node& node = step.node();
  for (size_t i = 0; i < kernel_input_count(node); ++i)
    step.inputs.push_back(layouts.plain(reads_elements(node, i) ? node.input(i) : nullptr));
  for (const Value* output : node.outputs()) step.outputs.push_back(layouts.define_plain(output));
}

struct KindRow {
  std::string_view name;
  void (*place)(Step&, Layouts&);
  std::vector<std::string_view> operators = {};
};

const std::map<StepKind, KindRow>& all_kinds() {
  static const std::map<StepKind, KindRow> kinds{
      {kCopy, {"copy", nullptr}},
      {kLayer, {"layer", place_layer, {kIntConv, kIntConvTranspose, kIntDense}}},
      {kMatMul, {"matmul", place_product, {kIntMatMul}}},
      {kAttention, {"attention", place_attention}},
      {kImage, {"image", place_image}},
      {kPixels, {"pixel table", place_image, {kPixelTable}}},
      {kFloatNorm, {"float norm", place_float_norm}},
      {kCombine, {"combine", place_combine, {kIntAdd, kIntMul}}},
      {kAffine, {"affine", place_pointwise, {kIntAffine}}},
      {kTable, {"table", place_pointwise, {kIntTable}}},
      {kRounding, {"quantize", place_pointwise, {kQuantize}}},
      {kMaxPool, {"max pool", place_pixels}},
      {kAveragePool, {"average pool", place_pixels, {kIntAveragePool}}},
      {kNearest, {"nearest", place_pixels}},
      {kInterpolation, {"interpolation", place_pixels, {kIntResize}}},
      {kSoftmax, {"softmax", place_softmax, {kIntSoftmax}}},
      {kSoftmaxAcross, {"softmax across", place_softmax_across}},
      {kPointwise, {"pointwise", place_chain}},
      {kLayerNorm, {"layer norm", place_layer_norm, {kIntLayerNorm}}},
      {kPortable, {"portable", place_plainly}}};
  return kinds;
}

}  // namespace

std::string_view name_of(StepKind kind) { return all_kinds().at(kind).name; }

StepKind kind_of(const Node& node) {
  for (const auto& [kind, row] : all_kinds()) {
    if (std::ranges::count(row.operators, node.op) > 0) return kind;
  }
  const Value* result = node.output();
  if (!holds_codes(result->dtype()) || result->type.count() == 0 || result->rank() > 4)
    return kPortable;
  if (node.op == "MaxPool" || node.op == "GlobalMaxPool") return kMaxPool;
  const bool picks = node.op == "Resize" && resizes_an_image(node) &&
                     resize_settings(node).mode == kernels::ResizeMode::kNearest;
  return picks ? kNearest : kPortable;
}

bool is_only_a_setting(const Node& node) {
  const Value* result = node.output();
  return node.op == kSizes && !result->is_graph_output() &&
         std::ranges::none_of(result->users(), [&](const Node* reader) {
           for (size_t i = 0; i < reader->inputs().size(); ++i) {
             if (reader->input(i) == result && reads_elements(*reader, i)) return true;
           }
           return false;
         });
}

void place_operands(Step& step, Layouts& layouts) {
  all_kinds().at(step.kind).place(step, layouts);
}

}  // namespace quantc::codegen
