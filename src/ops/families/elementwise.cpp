#include "ops/binary.h"
#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Types infer_binary(const Node& node) {
  expect_numeric(node.input(0));
  expect_dtype(node.input(1), {node.input(0)->dtype()});
  return {{node.input(0)->dtype(), broadcast_of_inputs(node)}};
}

template <class Function>
KernelCall binary_kernel(const Node& node) {
  return with_numeric_type(node.output()->dtype(), [&]<class T>(T) {
    return binary_call<Function, T>(node, "elementwise.h");
  });
}

template <class Function>
Operator binary_operator(void (*upgrade)(Graph&, Node&, int) = nullptr) {
  return {.name = Function::kName,
          .min_inputs = 2,
          .max_inputs = 2,
          .infer = infer_binary,
          .kernel = binary_kernel<Function>,
          .upgrade = upgrade,
          .is_pointwise = true};
}

KernelCall mod_kernel(const Node& node) {
  return node.attributes.flag("fmod") ? binary_kernel<kernels::Remainder>(node)
                                      : binary_kernel<kernels::Modulo>(node);
}

/// Opset 28 lets floats take the divisor's sign too.
void upgrade_mod(Graph& graph, Node& node, int /*opset*/) {
  Value* divisor = node.input(1);
  if (node.attributes.flag("fmod") || divisor == nullptr || divisor->dtype() != DType::kF32) return;
  Builder build(graph, node);
  Value* rest = build.add("Mod", node.inputs(), {{"fmod", 1}});
  Value* signs = build.add("Mul", {build.add("Sign", {rest}), build.add("Sign", {divisor})});
  turn_into(node, "Where",
            {build.add("Less", {signs, build.scalar(0)}), build.add("Add", {rest, divisor}), rest});
}

/// Max and Min take any number of inputs; the graph holds them in pairs.
void upgrade_to_pairs(Graph& graph, Node& node, int /*opset*/) {
  const Values inputs = node.inputs();
  if (inputs.size() == 1) node.op = "Identity";
  if (inputs.size() <= 2) return;
  Builder build(graph, node);
  Value* result = inputs[0];
  for (size_t i = 1; i + 1 < inputs.size(); ++i) result = build.add(node.op, {result, inputs[i]});
  turn_into(node, node.op, {result, inputs.back()}, node.attributes);
}

/// The exponent may have any type; the graph holds it in the base's.
void upgrade_pow(Graph& graph, Node& node, int /*opset*/) {
  Value* base = node.input(0);
  Value* exponent = node.input(1);
  if (base == nullptr || exponent == nullptr) return;
  Builder build(graph, node);
  if (exponent->dtype() != DType::kF32 || base->dtype() == DType::kF32) {
    Graph::set_input(node, 1, build.cast(exponent, base->dtype()));
    return;
  }
  Value* power = build.add("Pow", {build.cast(base, DType::kF32), exponent}, node.attributes);
  turn_into(node, "Cast", {power}, {{"to", info(base->dtype()).onnx_code}});
}

Types infer_prelu(const Node& node) {
  expect_float_inputs(node);
  expect_broadcasts_to(node.input(1), node.input(0)->shape());
  return infer_binary(node);
}

KernelCall prelu_kernel(const Node& node) {
  return binary_call<kernels::PRelu, float>(node, "elementwise.h");
}

Types infer_sum(const Node& node) {
  expect_float_inputs(node);
  return {{DType::kF32, broadcast_of_inputs(node)}};
}

Value* expand_sum(Builder& build, const Node& node) {
  Value* sum = node.input(0);
  for (size_t i = 1; i < node.inputs().size(); ++i) sum = build.add("Add", {sum, node.input(i)});
  return sum;
}

Values rewrite_mean(Builder& build, const Node& node) {
  const auto count = static_cast<float>(node.inputs().size());
  return {build.add("Div", {expand_sum(build, node), build.scalar(count)})};
}

}  // namespace

Operators elementwise_operators() {
  return {
      binary_operator<kernels::Add>(),
      binary_operator<kernels::Div>(),
      binary_operator<kernels::Max>(upgrade_to_pairs),
      binary_operator<kernels::Min>(upgrade_to_pairs),
      binary_operator<kernels::Mul>(),
      binary_operator<kernels::Pow>(upgrade_pow),
      binary_operator<kernels::Sub>(),
      {.name = "Mean", .max_inputs = SIZE_MAX, .rewrite = rewrite_mean},
      {.name = "Mod",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"fmod"},
       .infer = infer_binary,
       .kernel = mod_kernel,
       .upgrade = upgrade_mod,
       .is_pointwise = true},
      {.name = "PRelu",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_prelu,
       .kernel = prelu_kernel,
       .is_pointwise = true},
      {.name = "Sum",
       .max_inputs = SIZE_MAX,
       .infer = infer_sum,
       .expand = expand_sum,
       .is_pointwise = true},
  };
}

}  // namespace quantc::inline ops
