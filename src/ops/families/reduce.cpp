#include "kernels/generic/reduce.h"

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/reduce.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Dims reduce_dims(const Node& node) {
  expect_numeric(node.input(0));
  const std::vector<bool> reduced = reduced_axes(node);
  const Dims input = dims_of(node.input(0));
  Dims dims;
  for (size_t i = 0; i < reduced.size(); ++i) {
    if (!reduced[i]) {
      dims.push_back(input[i]);
    } else if (node.attributes.integer("keepdims", 1) != 0) {
      dims.emplace_back(1);
    }
  }
  return dims;
}

Sized<kernels::ReduceParams> reduce_params(const Node& node) {
  const Dims dims = dims_of(node.input(0));
  const Dims strides = dense_strides(dims);
  const std::vector<bool> reduced = reduced_axes(node);
  std::array<Dims, 2> extents;  // kept, and reduced
  std::array<Dims, 2> chosen;
  for (size_t i = 0; i < dims.size(); ++i) {
    extents.at(reduced[i] ? 1 : 0).push_back(dims[i]);
    chosen.at(reduced[i] ? 1 : 0).push_back(strides[i]);
  }
  return Sized<kernels::ReduceParams>::of(joined_strides(extents[0], {chosen[0]})[0],
                                          joined_strides(extents[1], {chosen[1]})[0],
                                          node.op == "ReduceMean" ? product_of(extents[1]) : 1);
}

template <class Function, class T>
KernelCall reduce_call(const Node& node) {
  return portable_kernel<kernels::reduce<Function, T>>(
      "reduce.h", CppName("reduce", Function::kName, cpp_name<T>()), reduce_params(node),
      task_count(count_of(node.input(0)), count_of(node.output())));
}

template <class Function>
KernelCall reduce_kernel(const Node& node) {
  return with_numeric_type(node.output()->dtype(),
                           [&]<class T>(T) { return reduce_call<Function, T>(node); });
}

void upgrade_axes_to_input(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "axes", 1);
}

void upgrade_axes_to_attribute(Graph& graph, Node& node, int /*opset*/) {
  Value* x = node.input(0);
  if (x == nullptr) return;
  const Ints axes = node.input(1) != nullptr ? constant_integers(node.input(1), "axes") : Ints{};
  Graph::set_input(node, 1, nullptr);
  if (!axes.empty()) node.attributes.set("axes", axes);
  const bool does_nothing =
      !node.attributes.has("axes") && node.attributes.flag("noop_with_empty_axes");
  node.attributes.erase("noop_with_empty_axes");
  if (does_nothing) {
    turn_into(node, "Identity", {x});
  } else if (x->dtype() == DType::kBool) {  // which came with opset 20
    Builder build(graph, node);
    Value* numbers = build.add(node.op, {build.cast(x, DType::kU8)}, node.attributes);
    turn_into(node, "Cast", {numbers}, {{"to", info(DType::kBool).onnx_code}});
  }
}

Operator reduce_operator(std::string_view name, KernelCall (*kernel)(const Node&),
                         Dims (*elements)(const Node&) = nullptr) {
  return {.name = name,
          .attributes = {"axes", "keepdims"},
          .infer = infer_from_dims<reduce_dims>,
          .kernel = kernel,
          .upgrade = upgrade_axes_to_attribute,
          .dims = reduce_dims,
          .elements = elements};
}

Dims reduced_elements(const Node& node) {
  const Value* x = node.input(0);
  if (x->dtype() == DType::kF32 || x->type.count() < 1 || node.output()->type.count() != 1)
    return {};
  const Dims elements = elements_of(x);
  if (node.op == "ReduceProd") return {product_of(elements)};
  Dim extreme = elements[0];
  for (const Dim& element : elements)
    extreme = node.op == "ReduceMin" ? min(extreme, element) : max(extreme, element);
  return {extreme};
}

Types infer_log_sum_exp(const Node& node) {
  expect_float_inputs(node);
  return infer_from_dims<reduce_dims>(node);
}

/// The reductions that are a sum between two pointwise steps.
Values rewrite_as_sum(Builder& build, const Node& node) {
  Value* x = node.input(0);
  if (node.op == "ReduceL1") x = build.add("Abs", {x});
  if (node.op == "ReduceL2" || node.op == "ReduceSumSquare") x = build.add("Mul", {x, x});
  Value* sum = build.add("ReduceSum", {x, node.input(1)}, node.attributes);
  if (node.op == "ReduceL2") return {build.add("Sqrt", {sum})};
  return {node.op == "ReduceLogSum" ? build.add("Log", {sum}) : sum};
}

Operator summing_operator(std::string_view name) {
  return {.name = name,
          .max_inputs = 2,
          .attributes = {"keepdims", "noop_with_empty_axes"},
          .upgrade = upgrade_axes_to_input,
          .rewrite = rewrite_as_sum};
}

}  // namespace

std::vector<bool> reduced_axes(const Node& node) {
  const int rank = node.input(0)->rank();
  const Ints axes = node.input(1) != nullptr ? constant_integers(node.input(1), "axes")
                                             : node.attributes.get_or("axes", Ints{});
  if (!axes.empty()) return axis_mask(axes, rank);
  std::vector<bool> all(static_cast<size_t>(rank), !node.attributes.flag("noop_with_empty_axes"));
  return all;
}

Operators reduce_operators() {
  return {
      reduce_operator("ReduceMax", reduce_kernel<kernels::Max>, reduced_elements),
      reduce_operator("ReduceMean", reduce_kernel<kernels::Add>),
      reduce_operator("ReduceMin", reduce_kernel<kernels::Min>, reduced_elements),
      reduce_operator("ReduceProd", reduce_kernel<kernels::Mul>, reduced_elements),
      summing_operator("ReduceL1"),
      summing_operator("ReduceL2"),
      summing_operator("ReduceLogSum"),
      summing_operator("ReduceSumSquare"),
      {.name = "ReduceLogSumExp",
       .attributes = {"axes", "keepdims"},
       .infer = infer_log_sum_exp,
       .kernel = reduce_call<kernels::LogAddExp, float>,
       .upgrade = upgrade_axes_to_attribute,
       .dims = reduce_dims},
      {.name = "ReduceSum",
       .max_inputs = 2,
       .attributes = {"keepdims", "noop_with_empty_axes"},
       .infer = infer_from_dims<reduce_dims>,
       .kernel = reduce_kernel<kernels::Add>,
       .upgrade = upgrade_axes_to_input,
       .dims = reduce_dims},
  };
}

}  // namespace quantc::inline ops
