#include "kernels/generic/elementwise.h"

#include "ops/builder.h"
#include "ops/clamp.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

template <class Function>
KernelCall unary_call(const Node& node, float alpha, float beta) {
  const int count = extent_of(node.output()->shape());
  return portable_kernel<kernels::unary<Function>>(
      "elementwise.h", fmt::format("unary<{}>", Function::kName),
      kernels::UnaryParams{count, alpha, beta}, task_count(count, count));
}

template <class Function>
KernelCall unary_kernel(const Node& node) {
  return unary_call<Function>(node, 0, 0);
}

KernelCall leaky_relu_kernel(const Node& node) {
  return unary_call<kernels::LeakyRelu>(node, node.attributes.real("alpha", 0.01F), 0);
}

KernelCall clamp_kernel(const Node& node) {
  const auto bounds = clamp_bounds(node);
  if (!bounds) fail_input("{}: its bounds must be constant", describe(node));
  return unary_call<kernels::Clamp>(node, bounds->low, bounds->high);
}

Types infer_clip(const Node& node) {
  for (const Value* bound : {node.input(1), node.input(2)}) {
    if (bound != nullptr && bound->type.count() != 1)
      fail_input("its bounds must be single numbers");
  }
  return infer_float_map(node);
}

void upgrade_clip(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "min", 1);
  attribute_to_input(graph, node, "max", 2);
}

Types infer_binary(const Node& node) {
  expect_dtype(node.input(0), {DType::kF32, DType::kS32, DType::kS64});
  expect_dtype(node.input(1), {node.input(0)->dtype()});
  return {{node.input(0)->dtype(), broadcast(node.input(0)->shape(), node.input(1)->shape())}};
}

/// Joins neighbouring axes that both operands step through evenly, so that rows get long.
kernels::BinaryParams binary_params(const Node& node) {
  const Shape& shape = node.output()->shape();
  const Ints a = broadcast_steps(node.input(0)->shape(), shape.size());
  const Ints b = broadcast_steps(node.input(1)->shape(), shape.size());
  Shape extents;
  Ints a_steps;
  Ints b_steps;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    if (extents.empty() || a_steps.back() != a[i] * shape[i] || b_steps.back() != b[i] * shape[i]) {
      extents.push_back(1);
      a_steps.emplace_back();
      b_steps.emplace_back();
    }
    extents.back() *= shape[i];
    a_steps.back() = a[i];
    b_steps.back() = b[i];
  }
  return {make_strides(extents, a_steps), make_strides(extents, b_steps)};
}

template <class Function>
KernelCall binary_kernel(const Node& node) {
  const int count = extent_of(node.output()->shape());
  const auto call = [&]<class T>(T) {
    return portable_kernel<kernels::binary<Function, T>>(
        "elementwise.h", fmt::format("binary<{}, {}>", Function::kName, cpp_name<T>()),
        binary_params(node), task_count(count, count));
  };
  const DType dtype = node.output()->dtype();
  if (dtype == DType::kF32) return call(float{});
  return dtype == DType::kS32 ? call(int32_t{}) : call(int64_t{});
}

template <class Function>
Operator binary_operator() {
  return {.name = Function::kName,
          .min_inputs = 2,
          .max_inputs = 2,
          .infer = infer_binary,
          .kernel = binary_kernel<Function>};
}

Types infer_sum(const Node& node) {
  expect_float_inputs(node);
  Shape shape;
  for (const Value* input : node.inputs()) {
    if (input == nullptr) fail_input("an input is missing");
    shape = broadcast(shape, input->shape());
  }
  return {{DType::kF32, shape}};
}

Value* expand_sum(Builder& build, const Node& node) {
  Value* sum = node.input(0);
  for (size_t i = 1; i < node.inputs().size(); ++i) sum = build.add("Add", {sum, node.input(i)});
  return sum;
}

Types infer_cast(const Node& node) {
  return {{dtype_from_onnx(node.attributes.get<int64_t>("to")), node.input(0)->shape()}};
}

/// Both attributes concern only float8.
void upgrade_cast(Graph& /*graph*/, Node& node, int /*opset*/) {
  node.attributes.erase("saturate");
  node.attributes.erase("round_mode");
}

KernelCall cast_kernel(const Node& node) {
  const int count = extent_of(node.output()->shape());
  return with_dtype(node.input(0)->dtype(), [&]<class From>(From) {
    return with_dtype(node.output()->dtype(), [&]<class To>(To) {
      return portable_kernel<kernels::cast<From, To>>(
          "elementwise.h", fmt::format("cast<{}, {}>", cpp_name<From>(), cpp_name<To>()),
          kernels::CastParams{count}, task_count(count, count));
    });
  });
}

}  // namespace

std::optional<ClampBounds> clamp_bounds(const Node& node) {
  if (node.op == "Relu") return ClampBounds{0, INFINITY};
  if (node.op != "Clip") return std::nullopt;
  const auto bound = [&](size_t position, float absent) -> std::optional<float> {
    const Value* value = node.input(position);
    if (value == nullptr) return absent;
    if (value->constant() == nullptr) return std::nullopt;
    const float number = value->constant()->values<float>()[0];
    return std::isnan(number) ? absent : number;
  };
  const auto low = bound(1, -INFINITY);
  const auto high = bound(2, INFINITY);
  if (!low || !high) return std::nullopt;
  return ClampBounds{std::min(*low, *high), *high};  // crossed bounds give the upper one
}

Operators elementwise_operators() {
  return {
      binary_operator<kernels::Add>(),
      binary_operator<kernels::Div>(),
      binary_operator<kernels::Mul>(),
      binary_operator<kernels::Sub>(),
      {.name = "Cast",
       .attributes = {"to"},
       .infer = infer_cast,
       .kernel = cast_kernel,
       .upgrade = upgrade_cast},
      {.name = "Clip",
       .max_inputs = 3,
       .infer = infer_clip,
       .kernel = clamp_kernel,
       .upgrade = upgrade_clip},
      {.name = "LeakyRelu",
       .attributes = {"alpha"},
       .infer = infer_float_map,
       .kernel = leaky_relu_kernel},
      {.name = "Relu", .infer = infer_float_map, .kernel = clamp_kernel},
      {.name = "Sigmoid", .infer = infer_float_map, .kernel = unary_kernel<kernels::Sigmoid>},
      {.name = "Sqrt", .infer = infer_float_map, .kernel = unary_kernel<kernels::Sqrt>},
      {.name = "Sum", .max_inputs = SIZE_MAX, .infer = infer_sum, .expand = expand_sum},
  };
}

}  // namespace quantc
