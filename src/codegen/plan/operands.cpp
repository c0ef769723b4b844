#include "codegen/plan/operands.h"

#include <map>

#include "codegen/plan/fusion.h"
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

void place_products(Step& step, Layouts& layouts) {
  const Node& first = *step.nodes[0];
  step.inputs = {layouts.along(first.input(0), last_axis(first.input(0))),
                 right_factor(first, layouts)};
  if (step.kind == kAttention) {
    const Node& second = *step.nodes[1];
    step.inputs.push_back(right_factor(step.node(), layouts));
    step.inputs.push_back(layouts.plain(second.op == "Add" ? attention_mask(second) : nullptr));
  }
  step.outputs = {define_product(step.node().output(), layouts)};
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
  step.outputs = {layouts.define(step.node().output(), last_axis(first.output()))};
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
  step.outputs = {layouts.define(node.output(), axis)};
}

void place_pointwise(Step& step, Layouts& layouts) {
  const Node& node = step.node();
  const size_t axis = step.kind == kAffine ? axis_of(node) : layouts.run_axis(node.input(0));
  const bool makes_pixels =
      step.kind == kRounding && layouts.placement().wants_pixels(node.output());
  step.inputs = {layouts.along(node.input(0), axis)};
  if (step.kind != kTable) add_terms(step, layouts);
  step.outputs = {layouts.define(node.output(), makes_pixels ? 1 : axis)};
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
      {kMatMul, {"matmul", place_products, {kIntMatMul}}},
      {kAttention, {"attention", place_products}},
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
