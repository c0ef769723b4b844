#include "kernels/generic/elementwise.h"
#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Types infer_cast(const Node& node) {
  const DType to = dtype_from_onnx(node.attributes.get<int64_t>("to"));
  if (to == DType::kF16) expect_dtype(node.input(0), {DType::kF32});
  if (node.input(0)->dtype() == DType::kF16 && to != DType::kF32)
    fail_input("float16 can be cast only to float32");
  return {{to, node.input(0)->shape()}};
}

void upgrade_cast(Graph& /*graph*/, Node& node, int /*opset*/) {
  node.attributes.erase("saturate");  // both concern only float8
  node.attributes.erase("round_mode");
  node.attributes.set("to", info(computed_dtype(node.attributes.get<int64_t>("to"))).onnx_code);
}

template <class From, class To>
KernelCall cast_call(const Node& node) {
  const Dim count = count_of(node.output());
  return portable_kernel<kernels::cast<From, To>>(
      "elementwise.h", CppName("cast", cpp_name<From>(), cpp_name<To>()),
      Sized<kernels::MapParams>::of(count), task_count(count, count));
}

KernelCall cast_kernel(const Node& node) {
  const DType to = node.output()->dtype();
  if (to == DType::kF16) return cast_call<float, Half>(node);
  if (node.input(0)->dtype() == DType::kF16) return cast_call<Half, float>(node);
  return with_numeric_type(node.input(0)->dtype(), [&]<class From>(From) {
    if (to == DType::kBool) return cast_call<From, bool>(node);
    return with_numeric_type(to, [&]<class To>(To) { return cast_call<From, To>(node); });
  });
}

Values rewrite_cast_like(Builder& build, const Node& node) {
  return {build.cast(node.input(0), node.input(1)->dtype())};
}

}  // namespace

Operators cast_operators() {
  return {
      {.name = "Cast",
       .attributes = {"to"},
       .infer = infer_cast,
       .kernel = cast_kernel,
       .upgrade = upgrade_cast,
       .is_pointwise = true,
       .limits = "A cast to float16, bfloat16 or float64 gives float32"},
      {.name = "CastLike",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"round_mode", "saturate"},
       .rewrite = rewrite_cast_like},
  };
}

}  // namespace quantc::inline ops
