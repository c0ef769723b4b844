#include "kernels/generic/quantize.h"

#include <cmath>

#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

/// The axis that has a scale per entry; none if there is one scale.
std::optional<size_t> scale_axis(const Node& node) {
  if (node.input(1)->type.count() == 1) return std::nullopt;
  return normalize_axis(node.attributes.integer("axis", 1), node.input(0)->rank());
}

void check_scales(const Node& node) {
  const Value* scales = node.input(1);
  const Value* zero_points = node.input(2);
  expect_dtype(scales, {DType::kF32});
  const auto axis = scale_axis(node);
  if (axis && !may_equal(scales->shape(), {node.input(0)->shape()[*axis]})) {
    fail_input("scales of shape {} do not suit axis {} of {}", to_string(scales->shape()), *axis,
               to_string(node.input(0)->shape()));
  }
  if (zero_points != nullptr && !may_equal(zero_points->type.count(), scales->type.count()))
    fail_input("it needs as many zero points as scales");
  if (scales->constant() == nullptr) return;
  for (const float scale : scales->constant()->values<float>()) {
    if (!std::isfinite(scale) || scale <= 0)
      fail_input("its scale {} is not a positive number", scale);
  }
}

Types infer_quantize(const Node& node) {
  expect_dtype(node.input(0), {DType::kF32});
  expect_dtype(node.input(2), {DType::kU8, DType::kS8, DType::kU16});
  check_scales(node);
  return {{node.input(2) != nullptr ? node.input(2)->dtype() : DType::kU8, node.input(0)->shape()}};
}

Types infer_dequantize(const Node& node) {
  expect_dtype(node.input(0), {DType::kU8, DType::kS8, DType::kU16, DType::kS32});
  expect_dtype(node.input(2), {node.input(0)->dtype()});
  check_scales(node);
  return {{DType::kF32, node.input(0)->shape()}};
}

/// Drops what later opsets added, where it leaves the meaning alone.
void upgrade_quantize(Graph& graph, Node& node, int /*opset*/) {
  node.attributes.erase("saturate");  // concerns only float8
  const int64_t code = node.attributes.integer("output_dtype", 0);
  if (code != 0 && node.op == "QuantizeLinear" && node.input(1) != nullptr &&
      is_static(node.input(1)->shape())) {
    if (node.input(2) == nullptr) {
      const Tensor zeros({dtype_from_onnx(code), node.input(1)->shape()});
      Graph::set_input(node, 2, graph.add_constant(node.name + "/zero_point", zeros));
    }
    node.attributes.erase("output_dtype");
  }
  if (!node.attributes.flag("output_dtype") || computed_dtype(code) == DType::kF32)
    node.attributes.erase("output_dtype");
  const int64_t precision = node.attributes.integer("precision", 0);
  if (precision != 0 && precision != info(DType::kF32).onnx_code) {
    fail_input(
        "its precision asks for a division in another type than float32, which can give other "
        "codes; export the model without it");
  }
  node.attributes.erase("precision");
  if (!node.attributes.flag("block_size")) node.attributes.erase("block_size");
}

void scale_conditions(const Node& node, Conditions& conditions) {
  const auto axis = scale_axis(node);
  const Dim scales = count_of(node.input(1));
  if (axis) conditions.equal(dims_of(node.input(0))[*axis], scales);
  if (node.input(2) != nullptr) conditions.equal(count_of(node.input(2)), scales);
}

template <auto Kernel>
KernelCall quantize_call(const Node& node, const CppName& name) {
  const Dim count = count_of(node.input(0));
  const auto axis = scale_axis(node);
  const Dims dims = axis ? dims_of(node.input(0)) : Dims{1, count};
  const size_t at = axis.value_or(0);
  return portable_kernel<Kernel>(
      "quantize.h", name,
      Sized<kernels::QuantizeParams>::of(extent_of(dims, 0, at), dims[at],
                                         extent_of(dims, at + 1, dims.size())),
      task_count(count, count));
}

KernelCall quantize_kernel(const Node& node) {
  const DType dtype = node.output()->dtype();
  const CppName name("quantize_linear", info(dtype).cpp);
  if (dtype == DType::kU8) return quantize_call<kernels::quantize_linear<uint8_t>>(node, name);
  if (dtype == DType::kU16) return quantize_call<kernels::quantize_linear<uint16_t>>(node, name);
  return quantize_call<kernels::quantize_linear<int8_t>>(node, name);
}

KernelCall dequantize_kernel(const Node& node) {
  const DType dtype = node.input(0)->dtype();
  const CppName name("dequantize_linear", info(dtype).cpp);
  if (dtype == DType::kU8) return quantize_call<kernels::dequantize_linear<uint8_t>>(node, name);
  if (dtype == DType::kS8) return quantize_call<kernels::dequantize_linear<int8_t>>(node, name);
  if (dtype == DType::kU16) return quantize_call<kernels::dequantize_linear<uint16_t>>(node, name);
  return quantize_call<kernels::dequantize_linear<int32_t>>(node, name);
}

}  // namespace

Operators quantize_operators() {
  return {
      {.name = "DequantizeLinear",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"axis"},
       .infer = infer_dequantize,
       .kernel = dequantize_kernel,
       .upgrade = upgrade_quantize,
       .dims = dims_as_input,
       .conditions = scale_conditions,
       .limits = "8 or 16 bits, per tensor or per axis; no blocks"},
      {.name = "QuantizeLinear",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"axis"},
       .infer = infer_quantize,
       .kernel = quantize_kernel,
       .upgrade = upgrade_quantize,
       .dims = dims_as_input,
       .conditions = scale_conditions,
       .limits = "8 or 16 bits, per tensor or per axis; no blocks; divides in float32"},
  };
}

}  // namespace quantc::inline ops
