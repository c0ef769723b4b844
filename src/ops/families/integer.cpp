#include "ops/integer.h"

#include "ops/binary.h"
#include "ops/families.h"
#include "ops/matmul.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc::inline ops {
namespace {

void expect_quantized(const Value* value) { expect_dtype(value, {DType::kU8, DType::kS8}); }

Types formatted(const Node& node, Shape shape) {
  return {{OutputFormat::of(node).dtype, std::move(shape)}};
}

Types infer_int_layer(const Node& node) {
  const IntLayer layer = IntLayer::of(node);
  for (const Value* value : {layer.data, layer.weights, layer.residual}) expect_quantized(value);
  Shape shape = layer.data->shape();
  if (node.op == kIntConv) {
    shape = conv_output_shape(node);
  } else if (node.op == kIntConvTranspose) {
    shape = window_output_shape(node, layer_window(node), layer.channels());
  } else {
    if (shape.empty() || !may_equal(shape.back(), layer.depth()))
      fail_input("its data does not suit its weights");
    shape.back() = layer.channels();
  }
  if (layer.residual != nullptr && !may_equal(layer.residual->shape(), shape))
    fail_input("its residual has the wrong shape");
  return formatted(node, shape);
}

int64_t int_layer_depth(const Node& node) { return IntLayer::of(node).depth(); }

/// Only one in stride x stride taps meets each output.
int64_t int_transposed_depth(const Node& node) {
  const kernels::Window window = layer_window(node);
  return kernels::ceil_div<int64_t>(int_layer_depth(node),
                                    int64_t{window.y.stride} * window.x.stride);
}

Types infer_int_matmul(const Node& node) { return formatted(node, matmul_shape(node)); }

Types infer_int_binary(const Node& node) {
  for (const Value* input : node.inputs()) expect_quantized(input);
  return formatted(node, broadcast_of_inputs(node));
}

Types infer_formatted_map(const Node& node) { return formatted(node, node.input(0)->shape()); }

Types infer_int_table(const Node& node) {
  expect_quantized(node.input(0));
  return {{node.input(1)->dtype(), node.input(0)->shape()}};
}

Types infer_pixel_table(const Node& node) {
  Shape shape = node.input(0)->shape();
  if (node.attributes.get<int64_t>("axis") == 1)
    std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  return {{node.input(1)->dtype(), shape}};
}

Types infer_int_average_pool(const Node& node) {
  expect_quantized(node.input(0));
  const kernels::Window window = pool_window(node);
  return formatted(node, window_output_shape(node, window, window.channels));
}

Types infer_int_resize(const Node& node) {
  Shape shape = node.input(0)->shape();
  if (shape.size() == 4) shape[2] = node.input(1)->shape()[0];
  shape.back() = node.input(2)->shape()[0];
  return formatted(node, shape);
}

Operator integer_operator(std::string_view name, size_t inputs,
                          std::vector<std::string_view> attributes, Types (*infer)(const Node&),
                          int64_t (*depth)(const Node&) = nullptr) {
  attributes.insert(attributes.end(), {"to", "zero_point", "low", "high", "activation", "alpha",
                                       "beta", "inverse_scale"});
  return {.name = name,
          .min_inputs = inputs,
          .max_inputs = inputs,
          .attributes = std::move(attributes),
          .infer = infer,
          .depth = depth};
}

Operator integer_layer(std::string_view name, std::vector<std::string_view> attributes,
                       int64_t (*depth)(const Node&) = int_layer_depth) {
  attributes.insert(attributes.end(),
                    {"input_zero_point", "residual_zero_point", "residual_multiplier"});
  Operator op = integer_operator(name, 4, std::move(attributes), infer_int_layer, depth);
  op.max_inputs = IntLayer::kOutputTermsInput + 1;
  return op;
}

Operator quantize_operator() {
  Operator op = integer_operator(kQuantize, 2, {"axis"}, infer_formatted_map);
  op.max_inputs = 4;
  return op;
}

}  // namespace

Operators integer_operators() {
  return {
      integer_layer(kIntConv,
                    {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}),
      integer_layer(kIntConvTranspose, {"group", "window_x", "window_y"}, int_transposed_depth),
      integer_layer(kIntDense, {}),
      integer_operator(kIntMatMul, 2, {"input_zero_points", "multiplier"}, infer_int_matmul,
                       matmul_depth),
      integer_operator(kIntAdd, 2, {"input_zero_points", "multipliers"}, infer_int_binary),
      integer_operator(kIntMul, 2, {"input_zero_points", "multipliers"}, infer_int_binary),
      integer_operator(kIntAffine, 3, {"axis"}, infer_formatted_map),
      integer_operator(kIntTable, 2, {}, infer_int_table),
      integer_operator(kIntAveragePool, 1,
                       {"auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads",
                        "strides", "input_scale", "input_zero_point", "output_scale"},
                       infer_int_average_pool),
      integer_operator(kIntResize, 5, {"input_zero_point", "multiplier"}, infer_int_resize),
      integer_operator(kIntSoftmax, 1, {"axis", "input_scale", "output_scale"},
                       infer_formatted_map),
      integer_operator(kIntLayerNorm, 3, {"epsilon", "input_scale"}, infer_formatted_map),
      quantize_operator(),
      integer_operator(kPixelTable, 2, {"axis", "reversed"}, infer_pixel_table),
  };
}

}  // namespace quantc::inline ops
