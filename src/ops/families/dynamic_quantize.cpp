#include "kernels/generic/dynamic_quantize.h"

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/matmul.h"
#include "ops/shape_rules.h"
#include "ops/window.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

Types infer_dynamic_quantize(const Node& node) {
  expect_float_inputs(node);
  return {{DType::kU8, node.input(0)->shape()}, {DType::kF32, {}}, {DType::kU8, {}}};
}

KernelCall dynamic_quantize_kernel(const Node& node) {
  const auto params = Sized<kernels::DynamicQuantizeParams>::of(count_of(node.input(0)),
                                                                std::ssize(node.outputs()));
  return portable_kernel<kernels::dynamic_quantize_linear>("dynamic_quantize.h",
                                                           "dynamic_quantize_linear", params, 1);
}

/// Operand `position` has its zero points two inputs later: one, or a list of `lines`.
void check_quantized_operand(const Node& node, size_t position, int64_t lines) {
  const Value* zero_points = node.input(position + 2);
  expect_dtype(node.input(position), {DType::kU8, DType::kS8});
  expect_dtype(zero_points, {node.input(position)->dtype()});
  if (zero_points == nullptr || zero_points->type.count() == 1 ||
      may_equal(zero_points->shape(), {lines}))
    return;
  fail_input("{} has shape {}, but must hold one zero point or a list of {}",
             quote(zero_points->name()), to_string(zero_points->shape()), lines);
}

kernels::QuantizedOperand quantized_operand(const Node& node, size_t position) {
  const Value* zero_points = node.input(position + 2);
  return {node.input(position)->dtype() == DType::kS8 ? 128 : 0,
          zero_points != nullptr && zero_points->type.count() != 1 ? 1 : 0};
}

Types infer_matmul_integer(const Node& node) {
  const Shape shape = matmul_shape(node);
  const Shape& a = node.input(0)->shape();
  const Shape& b = node.input(1)->shape();
  check_quantized_operand(node, 0, a.size() > 1 ? a[a.size() - 2] : 1);
  check_quantized_operand(node, 1, b.size() > 1 ? b.back() : 1);
  return {{DType::kS32, shape}};
}

KernelCall matmul_integer_kernel(const Node& node) {
  const auto params = Sized<kernels::MatMulIntegerParams>::of(
      matmul_params(node), quantized_operand(node, 0), quantized_operand(node, 1));
  return portable_kernel<kernels::matmul_integer>(
      "dynamic_quantize.h", "matmul_integer", params,
      task_count(open_multiply_adds(node), count_of(node.input(0)) / matmul_depth(node)));
}

void matmul_integer_conditions(const Node& node, Conditions& conditions) {
  matmul_conditions(node, conditions);
  for (const size_t side : {0, 1}) {
    const Value* zero_points = node.input(side + 2);
    const Dims dims = dims_of(node.input(side));
    if (zero_points != nullptr && zero_points->type.count() != 1)
      conditions.equal(count_of(zero_points), dims.size() > 1 ? dims[dims.size() - 2 + side] : 1);
  }
}

Types infer_conv_integer(const Node& node) {
  if (has_3d_window(node)) fail_input("only 1-D and 2-D windows are supported");
  const Shape shape = shape_of(unbiased_conv_dims(node));
  check_quantized_operand(node, 0, 1);
  check_quantized_operand(node, 1, shape[1]);
  return {{DType::kS32, shape}};
}

KernelCall conv_integer_kernel(const Node& node) {
  const WindowDims w = conv_window(node);
  const int64_t filters = node.input(1)->shape()[0];
  const auto params =
      Sized<kernels::ConvIntegerParams>::of(w.sized(), filters, node.attributes.integer("group", 1),
                                            quantized_operand(node, 0), quantized_operand(node, 1));
  return portable_kernel<kernels::conv_integer>(
      "dynamic_quantize.h", "conv_integer", params,
      task_count(open_multiply_adds(node), w.batch * filters));
}

/// `operands` are MatMulInteger's. The result is spelled as ONNX Runtime's quantizer spells it.
Value* scaled_integer_product(Builder& build, const Values& operands, Value* a_scale,
                              Value* b_scale, Value* bias) {
  Value* sums = build.cast(build.add("MatMulInteger", operands), DType::kF32);
  Value* product = build.add("Mul", {sums, build.add("Mul", {a_scale, b_scale})});
  return bias != nullptr ? build.add("Add", {product, bias}) : product;
}

Values rewrite_matmul_integer_to_float(Builder& build, const Node& node) {
  expect_single(node.input(2));
  return {scaled_integer_product(build,
                                 {node.input(0), node.input(1), node.input(4), node.input(5)},
                                 node.input(2), node.input(3), node.input(6))};
}

Values rewrite_dynamic_quantize_matmul(Builder& build, const Node& node) {
  const Values a = build.add_with_results(3, "DynamicQuantizeLinear", {node.input(0)});
  return {scaled_integer_product(build, {a[0], node.input(1), a[2], node.input(3)}, a[1],
                                 node.input(2), node.input(4))};
}

}  // namespace

Operators dynamic_quantize_operators() {
  return {
      {.name = "ConvInteger",
       .min_inputs = 2,
       .max_inputs = 4,
       .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
       .infer = infer_conv_integer,
       .kernel = conv_integer_kernel,
       .depth = conv_depth,
       .dims = unbiased_conv_dims,
       .conditions = conv_conditions,
       .limits = kWindowLimits},
      {.name = "DynamicQuantizeLinear",
       .infer = infer_dynamic_quantize,
       .kernel = dynamic_quantize_kernel,
       .dims = dims_as_input,
       .needs_all_outputs = true},
      {.name = "MatMulInteger",
       .min_inputs = 2,
       .max_inputs = 4,
       .infer = infer_matmul_integer,
       .kernel = matmul_integer_kernel,
       .depth = matmul_depth,
       .dims = matmul_dims,
       .conditions = matmul_integer_conditions,
       .limits = "One zero point, or a list by row or column"},
      {.name = "com.microsoft.DynamicQuantizeMatMul",
       .min_inputs = 3,
       .max_inputs = 5,
       .rewrite = rewrite_dynamic_quantize_matmul},
      {.name = "com.microsoft.MatMulIntegerToFloat",
       .min_inputs = 4,
       .max_inputs = 7,
       .rewrite = rewrite_matmul_integer_to_float},
  };
}

}  // namespace quantc::inline ops
