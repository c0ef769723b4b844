#include "kernels/generic/logic.h"

#include <cmath>

#include "ops/binary.h"
#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Types infer_comparison(const Node& node) {
  if (node.input(0)->dtype() != DType::kBool) expect_numeric(node.input(0));
  expect_dtype(node.input(1), {node.input(0)->dtype()});
  return {{DType::kBool, broadcast_of_inputs(node)}};
}

template <class Function>
KernelCall comparison_kernel(const Node& node) {
  return with_numeric_type(node.input(0)->dtype(),
                           [&]<class T>(T) { return binary_call<Function, T>(node, "logic.h"); });
}

template <class Function>
Operator comparison_operator() {
  return {.name = Function::kName,
          .min_inputs = 2,
          .max_inputs = 2,
          .infer = infer_comparison,
          .kernel = comparison_kernel<Function>,
          .is_pointwise = true};
}

Types infer_connective(const Node& node) {
  expect_dtype(node.input(0), {DType::kBool});
  return infer_comparison(node);
}

template <class Function>
Operator connective_operator() {
  return {
      .name = Function::kName,
      .min_inputs = 2,
      .max_inputs = 2,
      .infer = infer_connective,
      .kernel = [](const Node& node) { return binary_call<Function, uint8_t>(node, "logic.h"); },
      .is_pointwise = true};
}

Values rewrite_greater(Builder& build, const Node& node) {
  return {build.add(node.op == "Greater" ? "Less" : "LessOrEqual", {node.input(1), node.input(0)})};
}

Values rewrite_not(Builder& build, const Node& node) {
  return {build.add("Xor", {node.input(0), build.number(1, DType::kBool)})};
}

Values rewrite_is_nan(Builder& build, const Node& node) {
  return {build.add("Not", {build.add("Equal", {node.input(0), node.input(0)})})};
}

Values rewrite_is_inf(Builder& build, const Node& node) {
  // Nothing equals NaN.
  const auto equals = [&](const char* attribute, float infinity) {
    const bool wanted = node.attributes.integer(attribute, 1) != 0;
    return build.add("Equal", {node.input(0), build.scalar(wanted ? infinity : NAN)});
  };
  return {
      build.add("Or", {equals("detect_negative", -INFINITY), equals("detect_positive", INFINITY)})};
}

Types infer_where(const Node& node) {
  expect_dtype(node.input(0), {DType::kBool});
  expect_dtype(node.input(2), {node.input(1)->dtype()});
  return {{node.input(1)->dtype(), broadcast_of_inputs(node)}};
}

KernelCall where_kernel(const Node& node) {
  const auto strides =
      broadcast_strides(dims_of(node.output()),
                        {dims_of(node.input(0)), dims_of(node.input(1)), dims_of(node.input(2))});
  const Dim count = count_of(node.output());
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::where<T>>(
        "logic.h", CppName("where", cpp_name<T>()),
        Sized<kernels::WhereParams>::of(strides[0], strides[1], strides[2]),
        task_count(count, count));
  });
}

/// The importer inlines the branch that a known condition takes. This node passes on that branch's
/// result, and notices if another --shape turns the condition, its second input.
Types infer_taken_branch(const Node& node) {
  const Tensor* condition = known_tensor(node.input(1));
  if (condition == nullptr ||
      condition->as_vector<int64_t>() != Ints{node.attributes.get<int64_t>("taken")}) {
    fail_input(
        "its condition holds only for the input shapes that the model declares; export the model "
        "with the new ones");
  }
  return {node.input(0)->type};
}

Value* taken_branch(Builder& /*build*/, const Node& node) { return node.input(0); }

}  // namespace

Operators logic_operators() {
  return {
      comparison_operator<kernels::Equal>(),
      comparison_operator<kernels::Less>(),
      comparison_operator<kernels::LessOrEqual>(),
      connective_operator<kernels::And>(),
      connective_operator<kernels::Or>(),
      connective_operator<kernels::Xor>(),
      {.name = "Greater", .min_inputs = 2, .max_inputs = 2, .rewrite = rewrite_greater},
      {.name = "GreaterOrEqual", .min_inputs = 2, .max_inputs = 2, .rewrite = rewrite_greater},
      {.name = "If",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"taken"},
       .infer = infer_taken_branch,
       .is_view = true,
       .expand = taken_branch,
       .spell_out = taken_branch,
       .dims = dims_as_input,
       .limits = "The condition is known at import, or the branches' shapes differ along one axis "
                 "at most"},
      {.name = "IsInf",
       .attributes = {"detect_negative", "detect_positive"},
       .rewrite = rewrite_is_inf},
      {.name = "IsNaN", .rewrite = rewrite_is_nan},
      {.name = "Not", .rewrite = rewrite_not},
      {.name = "Where",
       .min_inputs = 3,
       .max_inputs = 3,
       .infer = infer_where,
       .kernel = where_kernel,
       .is_pointwise = true},
  };
}

}  // namespace quantc::inline ops
