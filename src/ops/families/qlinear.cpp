#include <numeric>

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

// Each operator here becomes DequantizeLinear on its operands, its float form, and QuantizeLinear.

constexpr std::string_view kQLinearPrefix = "com.microsoft.QLinear";

/// "Add" for com.microsoft.QLinearAdd.
std::string float_form(const Node& node) { return node.op.substr(kQLinearPrefix.size()); }

Value* required_input(const Node& node, size_t position) {
  if (node.input(position) == nullptr) fail_input("input {} is missing", position);
  return node.input(position);
}

/// Adds a Q or DQ in the plainest form: scalars for one scale, and the zero point given.
Value* convert_linearly(Builder& build, const char* op, Value* x, Value* scale, Value* zero_point,
                        DType operand, int64_t axis) {
  if (!is_static(scale->shape())) fail_input("the number of its scales must be known");
  const int64_t count =
      std::max(scale->type.count(), zero_point != nullptr ? zero_point->type.count() : 1);
  const Shape shape = count == 1 ? Shape{} : Shape{count};
  const auto shaped = [&](Value* value) {
    if (value->shape() == shape) return value;
    if (value->type.count() != count) return build.add("Expand", {value, build.ints(shape)});
    return value->constant() != nullptr ? build.constant(value->constant()->reshaped(shape))
                                        : build.reshape(value, shape);
  };
  if (zero_point == nullptr) zero_point = build.constant(Tensor({operand, shape}), "zero_point");
  return build.add(op, {x, shaped(scale), shaped(zero_point)},
                   count == 1 ? Attributes{} : Attributes{{"axis", axis}});
}

/// The operand at `position`, whose scale and zero point follow it.
Value* dequantized_operand(Builder& build, const Node& node, size_t position, int64_t axis = 1) {
  Value* x = required_input(node, position);
  return convert_linearly(build, "DequantizeLinear", x, required_input(node, position + 1),
                          node.input(position + 2), x->dtype(), axis);
}

/// `y` at the scale at `position`. With no zero point it gets the type of the input `like`.
Values quantized_result(Builder& build, const Node& node, Value* y, size_t position,
                        size_t like = 0) {
  Value* scale = required_input(node, position);
  expect_single(scale);
  return {convert_linearly(build, "QuantizeLinear", y, scale, node.input(position + 1),
                           node.input(like)->dtype(), 1)};
}

/// An int32 bias is in steps of the product of the first two operands' scales.
Value* dequantized_bias(Builder& build, const Node& node, size_t position) {
  Value* bias = node.input(position);
  if (bias == nullptr) return nullptr;
  expect_dtype(bias, {DType::kS32});
  expect_single(node.input(1));
  Value* scale = build.add("Mul", {node.input(1), node.input(4)});
  const int64_t scales = scale->type.count();
  if (scales != 1 && (bias->rank() == 0 || bias->shape().back() == 1))
    bias = build.add("Expand", {bias, build.ints({scales})});
  return convert_linearly(build, "DequantizeLinear", bias, scale, nullptr, DType::kS32,
                          bias->rank() - 1);
}

/// Runs `body` in NCHW on an operand that the node may say is NHWC.
template <class Body>
Value* with_channels_first(Builder& build, const Node& node, Body body) {
  Value* x = dequantized_operand(build, node, 0);
  Attributes attributes = node.attributes;
  attributes.erase("channels_last");
  if (!node.attributes.flag("channels_last")) return body(x, attributes);
  expect_rank_at_least(x, 3);
  Ints inward(x->shape().size());
  std::iota(inward.begin(), inward.end(), 0);
  Ints outward = inward;
  std::rotate(inward.begin() + 1, inward.end() - 1, inward.end());
  std::rotate(outward.begin() + 1, outward.begin() + 2, outward.end());
  // The quantized values are transposed, so that the operator stays right between its DQ and Q.
  Values operands = x->producer()->inputs();
  operands[0] = build.transpose(operands[0], inward);
  return build.transpose(body(build.add("DequantizeLinear", operands), attributes), outward);
}

Values rewrite_qlinear_conv(Builder& build, const Node& node) {
  return {with_channels_first(build, node, [&](Value* x, const Attributes& attributes) {
    Value* y = build.add(
        "Conv", {x, dequantized_operand(build, node, 3, 0), dequantized_bias(build, node, 8)},
        attributes);
    return quantized_result(build, node, y, 6)[0];
  })};
}

Values rewrite_qlinear_matmul(Builder& build, const Node& node) {
  Value* a = dequantized_operand(build, node, 0, node.input(0)->rank() - 2);
  Value* b = dequantized_operand(build, node, 3, node.input(3)->rank() - 1);
  return quantized_result(build, node, build.add("MatMul", {a, b}), 6);
}

Values rewrite_qgemm(Builder& build, const Node& node) {
  Value* a = dequantized_operand(build, node, 0);
  Value* b = dequantized_operand(build, node, 3, node.attributes.flag("transB") ? 0 : 1);
  Attributes attributes = node.attributes;
  // The bias joins the integer sum, so alpha scales it too.
  if (attributes.real("alpha", 1) != 1) attributes.set("beta", attributes.get<float>("alpha"));
  Value* y = build.add("Gemm", {a, b, dequantized_bias(build, node, 6)}, attributes);
  return node.input(7) != nullptr ? quantized_result(build, node, y, 7) : Values{y};
}

Values rewrite_qlinear_binary(Builder& build, const Node& node) {
  Value* y = build.add(float_form(node),
                       {dequantized_operand(build, node, 0), dequantized_operand(build, node, 3)});
  return quantized_result(build, node, y, 6);
}

Values rewrite_qlinear_unary(Builder& build, const Node& node) {
  return {with_channels_first(build, node, [&](Value* x, const Attributes& attributes) {
    return quantized_result(build, node, build.add(float_form(node), {x}, attributes), 3)[0];
  })};
}

Values rewrite_qlinear_softmax(Builder& build, const Node& node) {
  Value* x = dequantized_operand(build, node, 0);
  const Attributes along{{"axis", static_cast<int64_t>(normalize_axis(
                                      node.attributes.integer("axis", -1), x->rank()))}};
  if (node.attributes.integer("opset", 13) >= 13 || along.integer("axis", 0) == x->rank() - 1)
    return quantized_result(build, node, build.add("Softmax", {x}, along), 3);
  Value* flat = build.add("Softmax", {build.add("Flatten", {x}, along)});
  return quantized_result(build, node, build.add("Reshape", {flat, build.add("Shape", {x})}), 3);
}

Values rewrite_qlinear_concat(Builder& build, const Node& node) {
  Values parts;
  for (size_t i = 2; i < node.inputs().size(); i += 3)
    parts.push_back(dequantized_operand(build, node, i));
  return quantized_result(build, node, build.add("Concat", parts, node.attributes), 0, 2);
}

Values rewrite_qlinear_where(Builder& build, const Node& node) {
  Value* y = build.add("Where", {node.input(0), dequantized_operand(build, node, 1),
                                 dequantized_operand(build, node, 4)});
  return quantized_result(build, node, y, 7, 1);
}

Values rewrite_contrib_conversion(Builder& build, const Node& node) {
  return {build.add(node.op.substr(node.op.rfind('.') + 1), node.inputs(), node.attributes)};
}

Operator qlinear_operator(std::string_view name, size_t max_inputs,
                          Values (*rewrite)(Builder&, const Node&),
                          std::vector<std::string_view> attributes = {}, size_t min_inputs = 2) {
  return {.name = name,
          .min_inputs = min_inputs,
          .max_inputs = max_inputs,
          .attributes = std::move(attributes),
          .rewrite = rewrite};
}

}  // namespace

Operators qlinear_operators() {
  return {
      qlinear_operator("QLinearConv", 9, rewrite_qlinear_conv,
                       {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}, 8),
      qlinear_operator("QLinearMatMul", 8, rewrite_qlinear_matmul, {}, 8),
      qlinear_operator("com.microsoft.DequantizeLinear", 3, rewrite_contrib_conversion, {"axis"}),
      qlinear_operator("com.microsoft.QGemm", 9, rewrite_qgemm, {"alpha", "transA", "transB"}),
      qlinear_operator("com.microsoft.QLinearAdd", 8, rewrite_qlinear_binary),
      qlinear_operator("com.microsoft.QLinearAveragePool", 5, rewrite_qlinear_unary,
                       {"auto_pad", "ceil_mode", "channels_last", "count_include_pad",
                        "kernel_shape", "pads", "strides"}),
      qlinear_operator("com.microsoft.QLinearConcat", SIZE_MAX, rewrite_qlinear_concat, {"axis"},
                       5),
      qlinear_operator(
          "com.microsoft.QLinearConv", 9, rewrite_qlinear_conv,
          {"auto_pad", "channels_last", "dilations", "group", "kernel_shape", "pads", "strides"},
          8),
      qlinear_operator("com.microsoft.QLinearGlobalAveragePool", 5, rewrite_qlinear_unary,
                       {"channels_last"}),
      qlinear_operator("com.microsoft.QLinearLeakyRelu", 5, rewrite_qlinear_unary, {"alpha"}),
      qlinear_operator("com.microsoft.QLinearMul", 8, rewrite_qlinear_binary),
      qlinear_operator("com.microsoft.QLinearSigmoid", 5, rewrite_qlinear_unary),
      qlinear_operator("com.microsoft.QLinearSoftmax", 5, rewrite_qlinear_softmax,
                       {"axis", "opset"}),
      qlinear_operator("com.microsoft.QLinearWhere", 9, rewrite_qlinear_where),
      qlinear_operator("com.microsoft.QuantizeLinear", 3, rewrite_contrib_conversion, {"axis"}),
  };
}

}  // namespace quantc::inline ops
