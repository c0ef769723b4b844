#include "ops/integer.h"

#include "ops/binary.h"
#include "ops/families.h"
#include "ops/matmul.h"
#include "ops/resize.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc::inline ops {
namespace {

void expect_quantized(const Value* value) {
  expect_dtype(value, {DType::kU8, DType::kS8, DType::kU16});
}

template <Dims (*Rule)(const Node&)>
Types infer_formatted(const Node& node) {
  return {{OutputFormat::of(node).dtype, shape_of(Rule(node))}};
}

template <Dims (*Rule)(const Node&)>
Types infer_looked_up(const Node& node) {
  expect_quantized(node.input(0));
  return {{node.input(1)->dtype(), shape_of(Rule(node))}};
}

Dims int_layer_dims(const Node& node) {
  const IntLayer layer = IntLayer::of(node);
  for (const Value* value : {layer.data, layer.weights, layer.residual}) expect_quantized(value);
  Dims dims = dims_of(layer.data);
  if (node.op == kIntConv) {
    dims = conv_dims(node);
  } else if (node.op == kIntConvTranspose) {
    dims = window_output_dims(node, layer_window(node), layer.channels());
  } else {
    if (dims.empty() || !may_equal(dims.back().extent(), layer.depth()))
      fail_input("its data does not suit its weights");
    dims.back() = layer.channels();
  }
  if (layer.residual != nullptr && !may_equal(layer.residual->shape(), shape_of(dims)))
    fail_input("its residual has the wrong shape");
  return dims;
}

void int_layer_conditions(const Node& node, Conditions& conditions) {
  const IntLayer layer = IntLayer::of(node);
  if (node.op != kIntDense) conv_conditions(node, conditions);
  if (!layer_window(node).channels.is_known()) fail_input("its channels are open");
  const Dims dims = dims_of(node.output());
  for (size_t i = 0; layer.residual != nullptr && i < dims.size(); ++i)
    conditions.equal(dims[i], dims_of(layer.residual)[i]);
  if (node.op != kIntConvTranspose) return;
  // Each phase has the same taps at every shape, and some output.
  const WindowDims window = layer_window(node);
  for (const AxisDims& axis : {window.y, window.x}) {
    if (!axis.pad_begin.is_known()) fail_input("its padding depends on an open axis");
    if (!axis.output.is_known()) conditions.at_least(axis.output, axis.stride);
  }
}

/// Only one in stride x stride taps of a transposed one meets each output.
Dim int_layer_depth(const Node& node) {
  Dim depth = IntLayer::of(node).depth();
  if (node.op != kIntConvTranspose) return depth;
  const WindowDims window = layer_window(node);
  return ceil_div(depth, int64_t{window.y.stride} * window.x.stride);
}

Dims int_matmul_dims(const Node& node) {
  matmul_shape(node);  // refuses factors that do not suit each other
  return matmul_dims(node);
}

void int_matmul_conditions(const Node& node, Conditions& conditions) {
  matmul_conditions(node, conditions);
  conditions.at_least(kMostProducts, matmul_depth(node));
}

Dims int_binary_dims(const Node& node) {
  for (const Value* input : node.inputs()) expect_quantized(input);
  broadcast_of_inputs(node);  // refuses what does not broadcast
  return broadcast_dims(dims_of(node.input(0)), dims_of(node.input(1)));
}

Dims pixel_table_dims(const Node& node) {
  Dims dims = dims_of(node.input(0));
  if (node.attributes.get<int64_t>("axis") == 1)
    std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

void int_pool_conditions(const Node& node, Conditions& conditions) {
  pool_conditions(node, conditions);
  conditions.at_least(kMostPooled, pool_window(node).taps());
}

void int_softmax_conditions(const Node& node, Conditions& conditions) {
  conditions.at_least(kLongestSoftmax, dims_of(node.input(0))[axis_of(node)]);
}

/// Its terms go by the entries of its axis.
void term_conditions(const Node& node, Conditions& conditions) {
  if (node.attributes.has("axis"))
    conditions.equal(dims_of(node.input(0))[axis_of(node)], count_of(node.input(1)));
}

/// `op` with the attributes of an OutputFormat, and this shape rule.
template <Dims (*Rule)(const Node&)>
Operator formatted(Operator op) {
  op.attributes.insert(op.attributes.end(), {"to", "zero_point", "low", "high", "activation",
                                             "alpha", "beta", "inverse_scale"});
  op.infer = infer_formatted<Rule>;
  op.dims = Rule;
  return op;
}

Operator integer_layer(std::string_view name, std::vector<std::string_view> attributes) {
  attributes.insert(attributes.end(),
                    {"input_zero_point", "residual_zero_point", "residual_multiplier"});
  return formatted<int_layer_dims>({.name = name,
                                    .min_inputs = 4,
                                    .max_inputs = IntLayer::kOutputTermsInput + 1,
                                    .attributes = std::move(attributes),
                                    .depth = int_layer_depth,
                                    .conditions = int_layer_conditions});
}

Operator integer_binary(std::string_view name) {
  return formatted<int_binary_dims>({.name = name,
                                     .min_inputs = 2,
                                     .max_inputs = 2,
                                     .attributes = {"input_zero_points", "multipliers"},
                                     .conditions = require_broadcast});
}

}  // namespace

Operators integer_operators() {
  return {
      integer_layer(kIntConv,
                    {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}),
      integer_layer(kIntConvTranspose, {"auto_pad", "dilations", "group", "kernel_shape",
                                        "output_padding", "output_shape", "pads", "strides"}),
      integer_layer(kIntDense, {}),
      integer_binary(kIntAdd),
      integer_binary(kIntMul),
      formatted<int_matmul_dims>({.name = kIntMatMul,
                                  .min_inputs = 2,
                                  .max_inputs = 2,
                                  .attributes = {"input_zero_points", "multiplier"},
                                  .depth = matmul_depth,
                                  .conditions = int_matmul_conditions}),
      formatted<dims_as_input>({.name = kIntAffine,
                                .min_inputs = 3,
                                .max_inputs = 3,
                                .attributes = {"axis"},
                                .conditions = term_conditions}),
      formatted<pool_dims>(
          {.name = kIntAveragePool,
           .attributes = {"auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads",
                          "strides", "input_scale", "input_zero_point", "output_scale"},
           .conditions = int_pool_conditions}),
      formatted<resize_dims>({.name = kIntResize,
                              .max_inputs = 4,
                              .attributes = {"coordinate_transformation_mode", "cubic_coeff_a",
                                             "exclude_outside", "extrapolation_value", "mode",
                                             "nearest_mode", "input_zero_point", "multiplier"},
                              .conditions = resize_conditions,
                              .settings = {1, 2, 3}}),
      formatted<dims_as_input>({.name = kIntSoftmax,
                                .attributes = {"axis", "input_scale", "output_scale"},
                                .conditions = int_softmax_conditions}),
      formatted<dims_as_input>({.name = kIntLayerNorm,
                                .min_inputs = 3,
                                .max_inputs = 3,
                                .attributes = {"epsilon", "input_scale"}}),
      formatted<dims_as_input>({.name = kQuantize,
                                .min_inputs = 2,
                                .max_inputs = 4,
                                .attributes = {"axis"},
                                .conditions = term_conditions}),
      {.name = kIntTable,
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_looked_up<dims_as_input>,
       .dims = dims_as_input},
      {.name = kPixelTable,
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"axis", "reversed"},
       .infer = infer_looked_up<pixel_table_dims>,
       .dims = pixel_table_dims},
  };
}

}  // namespace quantc::inline ops
