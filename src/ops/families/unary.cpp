#include "kernels/generic/unary.h"

#include "kernels/generic/elementwise.h"
#include "ops/builder.h"
#include "ops/clamp.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

template <class Function>
KernelCall unary_call(const Node& node, float alpha = 0, float beta = 0,
                      const std::string& name = Function::kName) {
  const Dim count = count_of(node.output());
  return portable_kernel<kernels::unary<Function>>(
      "unary.h", CppName("unary", name), Sized<kernels::UnaryParams>::of(count, alpha, beta),
      task_count(count, count));
}

Operator unary_operator(std::string_view name, KernelCall (*kernel)(const Node&),
                        std::vector<std::string_view> attributes = {}) {
  return {.name = name,
          .attributes = std::move(attributes),
          .infer = infer_float_map,
          .kernel = kernel,
          .is_pointwise = true};
}

template <class Function>
Operator plain_unary() {
  return unary_operator(Function::kName,
                        [](const Node& node) { return unary_call<Function>(node); });
}

/// For an operator that has its name from the C library.
template <float (*Function)(float)>
Operator libm_unary(std::string_view name) {
  return unary_operator(name, [](const Node& node) {
    return unary_call<kernels::Libm<Function>>(node, 0, 0,
                                               fmt::format("Libm<{}f>", lower_case(node.op)));
  });
}

Operator upgraded_by(void (*upgrade)(Graph&, Node&, int), Operator op) {
  op.upgrade = upgrade;
  return op;
}

Operator spelled_as(Value* (*spell_out)(Builder&, const Node&), Operator op) {
  op.spell_out = spell_out;
  return op;
}

KernelCall leaky_relu_kernel(const Node& node) {
  return unary_call<kernels::LeakyRelu>(node, node.attributes.real("alpha", 0.01F));
}

KernelCall hard_sigmoid_kernel(const Node& node) {
  return unary_call<kernels::HardSigmoid>(node, node.attributes.real("alpha", 0.2F),
                                          node.attributes.real("beta", 0.5F));
}

KernelCall elu_kernel(const Node& node) {
  return unary_call<kernels::Selu>(node, node.attributes.real("alpha", 1), 1);
}

KernelCall selu_kernel(const Node& node) {
  return unary_call<kernels::Selu>(node, node.attributes.real("alpha", 1.67326319F),
                                   node.attributes.real("gamma", 1.05070102F));
}

KernelCall shrink_kernel(const Node& node) {
  return unary_call<kernels::Shrink>(node, node.attributes.real("lambd", 0.5F),
                                     node.attributes.real("bias", 0));
}

template <class Function>
KernelCall unit_alpha_kernel(const Node& node) {
  return unary_call<Function>(node, node.attributes.real("alpha", 1));
}

bool gelu_uses_tanh(const Node& node) {
  return choice_of(node, "approximate", {"none", "tanh"}) == 1;
}

Types infer_gelu(const Node& node) {
  gelu_uses_tanh(node);
  return infer_float_map(node);
}

KernelCall gelu_kernel(const Node& node) {
  return gelu_uses_tanh(node) ? unary_call<kernels::TanhGelu>(node)
                              : unary_call<kernels::Gelu>(node);
}

Value* spell_out_gelu(Builder& build, const Node& node) {
  Value* x = node.input(0);
  const auto times = [&](Value* value, float factor) {
    return build.add("Mul", {value, build.scalar(factor)});
  };
  Value* curve = nullptr;
  if (gelu_uses_tanh(node)) {
    Value* cubic = times(build.add("Pow", {x, build.scalar(3)}), kernels::kGeluCubicTerm);
    curve = build.add("Tanh", {times(build.add("Add", {x, cubic}), kernels::kSqrtOfTwoOverPi)});
  } else {
    curve = build.add("Erf", {build.add("Div", {x, build.scalar(std::sqrt(2.0F))})});
  }
  Value* gate = build.add("Add", {curve, build.scalar(1)});
  return build.add("Mul", {times(x, 0.5F), gate});
}

Value* spell_out_swish(Builder& build, const Node& node) {
  Value* x = node.input(0);
  const float alpha = node.attributes.real("alpha", 1);
  Value* scaled = alpha == 1 ? x : build.add("Mul", {x, build.scalar(alpha)});
  return build.add("Mul", {x, build.add("Sigmoid", {scaled})});
}

Value* spell_out_mish(Builder& build, const Node& node) {
  Value* x = node.input(0);
  return build.add("Mul", {x, build.add("Tanh", {build.add("Softplus", {x})})});
}

Values rewrite_contrib_gelu(Builder& build, const Node& node) {
  Value* x = node.input(1) != nullptr ? build.add("Add", node.inputs()) : node.input(0);
  const bool fast = node.op == "com.microsoft.FastGelu";
  return {build.add("Gelu", {x}, {{"approximate", fast ? "tanh" : "none"}})};
}

Values rewrite_quick_gelu(Builder& build, const Node& node) {
  return {build.add("Swish", node.inputs(), {{"alpha", node.attributes.real("alpha", 1.702F)}})};
}

/// On integers, which are mostly shapes, these four need no kernels of their own.
void upgrade_integer_unary(Graph& graph, Node& node, int /*opset*/) {
  Value* x = node.input(0);
  if (x == nullptr || x->dtype() == DType::kF32) return;
  Builder build(graph, node);
  const auto number = [&](int64_t value) { return build.number(value, x->dtype()); };
  if (node.op == "Neg") {
    turn_into(node, "Sub", {number(0), x});
  } else if (node.op == "Sign") {
    turn_into(node, "Clip", {x, number(x->dtype() == DType::kU8 ? 0 : -1), number(1)});
  } else if (node.op == "Relu" || x->dtype() == DType::kU8) {
    turn_into(node, "Clip", {x, number(0)});
  } else {
    turn_into(node, "Max", {x, build.add("Sub", {number(0), x})});
  }
}

KernelCall clamp_kernel(const Node& node) {
  if (const auto bounds = clamp_bounds(node))
    return unary_call<kernels::Clamp>(node, bounds->low, bounds->high);
  const Dim count = count_of(node.output());
  return with_numeric_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::clip<T>>("elementwise.h", CppName("clip", cpp_name<T>()),
                                             Sized<kernels::MapParams>::of(count),
                                             task_count(count, count));
  });
}

Types infer_clip(const Node& node) {
  expect_numeric(node.input(0));
  for (const Value* bound : {node.input(1), node.input(2)}) {
    expect_single(bound);
    expect_dtype(bound, {node.input(0)->dtype()});
  }
  return {node.input(0)->type};
}

void upgrade_clip(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "min", 1);
  attribute_to_input(graph, node, "max", 2);
}

}  // namespace

std::optional<ClampBounds> clamp_bounds(const Node& node) {
  if (node.op == "Relu") return ClampBounds{0, INFINITY};
  if (node.op != "Clip" || node.input(0)->dtype() != DType::kF32) return std::nullopt;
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

Operators unary_operators() {
  return {
      libm_unary<acosf>("Acos"),
      libm_unary<acoshf>("Acosh"),
      libm_unary<asinf>("Asin"),
      libm_unary<asinhf>("Asinh"),
      libm_unary<atanf>("Atan"),
      libm_unary<atanhf>("Atanh"),
      libm_unary<ceilf>("Ceil"),
      libm_unary<cosf>("Cos"),
      libm_unary<coshf>("Cosh"),
      libm_unary<floorf>("Floor"),
      libm_unary<logf>("Log"),
      libm_unary<sinf>("Sin"),
      libm_unary<sinhf>("Sinh"),
      libm_unary<sqrtf>("Sqrt"),
      libm_unary<tanf>("Tan"),
      plain_unary<kernels::Erf>(),
      plain_unary<kernels::Exp>(),
      plain_unary<kernels::Tanh>(),
      plain_unary<kernels::HardSwish>(),
      plain_unary<kernels::Reciprocal>(),
      plain_unary<kernels::Round>(),
      plain_unary<kernels::Sigmoid>(),
      plain_unary<kernels::Softplus>(),
      plain_unary<kernels::Softsign>(),
      unary_operator("Celu", unit_alpha_kernel<kernels::Celu>, {"alpha"}),
      unary_operator("Elu", elu_kernel, {"alpha"}),
      unary_operator("HardSigmoid", hard_sigmoid_kernel, {"alpha", "beta"}),
      unary_operator("LeakyRelu", leaky_relu_kernel, {"alpha"}),
      unary_operator("Selu", selu_kernel, {"alpha", "gamma"}),
      unary_operator("Shrink", shrink_kernel, {"bias", "lambd"}),
      unary_operator("ThresholdedRelu", unit_alpha_kernel<kernels::ThresholdedRelu>, {"alpha"}),
      upgraded_by(upgrade_integer_unary, plain_unary<kernels::Abs>()),
      upgraded_by(upgrade_integer_unary, plain_unary<kernels::Neg>()),
      upgraded_by(upgrade_integer_unary, plain_unary<kernels::Sign>()),
      upgraded_by(upgrade_integer_unary, unary_operator("Relu", clamp_kernel)),
      spelled_as(spell_out_mish, plain_unary<kernels::Mish>()),
      spelled_as(spell_out_swish,
                 unary_operator("Swish", unit_alpha_kernel<kernels::Swish>, {"alpha"})),
      {.name = "Clip",
       .max_inputs = 3,
       .infer = infer_clip,
       .kernel = clamp_kernel,
       .upgrade = upgrade_clip,
       .is_pointwise = true,
       .dims = dims_as_input},
      {.name = "Gelu",
       .attributes = {"approximate"},
       .infer = infer_gelu,
       .kernel = gelu_kernel,
       .is_pointwise = true,
       .spell_out = spell_out_gelu},
      {.name = "com.microsoft.BiasGelu",
       .min_inputs = 2,
       .max_inputs = 2,
       .rewrite = rewrite_contrib_gelu},
      {.name = "com.microsoft.FastGelu", .max_inputs = 2, .rewrite = rewrite_contrib_gelu},
      {.name = "com.microsoft.Gelu", .rewrite = rewrite_contrib_gelu},
      {.name = "com.microsoft.QuickGelu", .attributes = {"alpha"}, .rewrite = rewrite_quick_gelu},
  };
}

}  // namespace quantc::inline ops
