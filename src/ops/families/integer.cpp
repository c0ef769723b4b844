#include "ops/integer.h"

#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc {
namespace {

constexpr size_t kLayerInputs = 7;

Types infer_layer(const Node& node, const Shape& shape) {
  const IntLayer layer = IntLayer::of(node);
  for (const Value* value : {layer.data, layer.weights, layer.residual})
    expect_dtype(value, {DType::kU8, DType::kS8});
  if (layer.residual != nullptr && !may_equal(layer.residual->shape(), shape))
    fail_input("its residual has the wrong shape");
  return {{layer.output.dtype, shape}};
}

Types infer_int_conv(const Node& node) { return infer_layer(node, conv_output_shape(node)); }

Types infer_int_dense(const Node& node) {
  Shape shape = node.input(0)->shape();
  const Shape& weights = node.input(1)->shape();
  if (shape.empty() || !may_equal(shape.back(), weights.at(1)))
    fail_input("its data does not suit its weights");
  shape.back() = weights[0];
  return infer_layer(node, shape);
}

int64_t layer_depth(const Node& node) { return IntLayer::of(node).depth(); }

Types infer_int_average_pool(const Node& node) {
  expect_dtype(node.input(0), {DType::kU8, DType::kS8});
  const kernels::Window window = pool_window(node);
  return {{OutputFormat::of(node).dtype, window_output_shape(node, window, window.channels)}};
}

Types infer_clamped_quantize(const Node& node) {
  expect_float_inputs(node);
  return {{OutputFormat::of(node).dtype, node.input(0)->shape()}};
}

std::vector<std::string_view> with_output_format(std::vector<std::string_view> names) {
  names.insert(names.end(), {"to", "zero_point", "low", "high"});
  return names;
}

std::vector<std::string_view> with_layer_terms(std::vector<std::string_view> names) {
  names.insert(names.end(), {"input_zero_point", "residual_zero_point", "residual_multiplier"});
  return with_output_format(std::move(names));
}

}  // namespace

OutputFormat OutputFormat::of(const Node& node) {
  const Attributes& attributes = node.attributes;
  return {dtype_from_onnx(attributes.get<int64_t>("to")),
          static_cast<int>(attributes.get<int64_t>("zero_point")), attributes.get<float>("low"),
          attributes.get<float>("high")};
}

void OutputFormat::store_in(Attributes& attributes) const {
  attributes.set("to", info(dtype).onnx_code);
  attributes.set("zero_point", zero_point);
  attributes.set("low", low);
  attributes.set("high", high);
}

IntLayer IntLayer::of(const Node& node) {
  return {node.input(0),
          node.input(1),
          node.input(2),
          node.input(3),
          node.input(4),
          node.input(5),
          node.input(6),
          static_cast<int>(node.attributes.get<int64_t>("input_zero_point")),
          static_cast<int>(node.attributes.integer("residual_zero_point", 0)),
          node.attributes.real("residual_multiplier", 0),
          OutputFormat::of(node)};
}

Values IntLayer::inputs() const {
  return {data, weights, bias, multipliers, weight_zero_points, float_bias, residual};
}

void IntLayer::store_in(Attributes& attributes) const {
  attributes.set("input_zero_point", input_zero_point);
  if (residual != nullptr) {
    attributes.set("residual_zero_point", residual_zero_point);
    attributes.set("residual_multiplier", residual_multiplier);
  }
  output.store_in(attributes);
}

std::vector<int16_t> IntLayer::centred_weights() const {
  std::vector<int16_t> centred = weights->constant()->as_vector<int16_t>();
  if (weight_zero_points == nullptr) return centred;
  const auto zero_points = weight_zero_points->constant()->values<int32_t>();
  const auto filter_size = static_cast<size_t>(depth());
  for (size_t i = 0; i < centred.size(); ++i)
    centred[i] = static_cast<int16_t>(centred[i] - zero_points[i / filter_size]);
  return centred;
}

FilterSums FilterSums::of(std::span<const int16_t> filter) {
  FilterSums sums;
  for (const int weight : filter) {
    sums.positive += std::max(weight, 0);
    sums.negative += std::max(-weight, 0);
  }
  return sums;
}

Operators integer_operators() {
  return {
      {.name = kIntConv,
       .min_inputs = 4,
       .max_inputs = kLayerInputs,
       .attributes =
           with_layer_terms({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}),
       .infer = infer_int_conv,
       .depth = layer_depth},
      {.name = kIntDense,
       .min_inputs = 4,
       .max_inputs = kLayerInputs,
       .attributes = with_layer_terms({}),
       .infer = infer_int_dense,
       .depth = layer_depth},
      {.name = kIntAveragePool,
       .attributes =
           with_output_format({"auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads",
                               "strides", "input_scale", "input_zero_point", "output_scale"}),
       .infer = infer_int_average_pool},
      {.name = kQuantize,
       .attributes = with_output_format({"scale"}),
       .infer = infer_clamped_quantize},
  };
}

}  // namespace quantc
