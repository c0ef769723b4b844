#include "kernels/generic/lines.h"
#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

size_t line_axis(const Node& node, int64_t fallback = -1) {
  return normalize_axis(node.attributes.integer("axis", fallback), node.input(0)->rank());
}

Sized<kernels::Lines> lines_of(const Node& node, size_t axis) {
  return lines_along(dims_of(node.input(0)), axis);
}

Dim line_tasks(const Node& node, size_t axis) {
  const Dim count = count_of(node.input(0));
  return task_count(count, count / dims_of(node.input(0))[axis]);
}

Types infer_softmax(const Node& node) {
  line_axis(node);
  return infer_float_map(node);
}

template <bool Logarithm>
KernelCall softmax_kernel(const Node& node) {
  const size_t axis = line_axis(node);
  return portable_kernel<kernels::softmax<Logarithm>>("lines.h", CppName("softmax", Logarithm),
                                                      lines_of(node, axis), line_tasks(node, axis));
}

/// Before opset 13, both softmaxes ran over all axes from `axis` on.
void upgrade_softmax(Graph& graph, Node& node, int opset) {
  Value* input = node.input(0);
  if (opset >= 13 || input == nullptr) return;
  const size_t axis = line_axis(node, 1);
  node.attributes.set("axis", static_cast<int64_t>(axis));
  if (extent_of(dims_of(input), axis + 1, input->shape().size()).is(1)) return;
  Builder build(graph, node);
  Value* flat = build.add(node.op, {build.add("Flatten", {input}, node.attributes)});
  turn_into(node, "Reshape", {flat, build.add("Shape", {input})});
}

size_t cumulative_axis(const Node& node) {
  expect_single(node.input(1));
  return normalize_axis(constant_integers(node.input(1), "axis").at(0), node.input(0)->rank());
}

Types infer_cumulative_sum(const Node& node) {
  expect_numeric(node.input(0));
  cumulative_axis(node);
  return {node.input(0)->type};
}

KernelCall cumulative_sum_kernel(const Node& node) {
  const size_t axis = cumulative_axis(node);
  const auto params = Sized<kernels::CumSumParams>::of(lines_of(node, axis),
                                                       node.attributes.flag("exclusive") ? 1 : 0,
                                                       node.attributes.flag("reverse") ? 1 : 0);
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::cumulative_sum<T>>(
        "lines.h", CppName("cumulative_sum", cpp_name<T>()), params, line_tasks(node, axis));
  });
}

Dims arg_dims(const Node& node) {
  expect_numeric(node.input(0));
  Dims dims = dims_of(node.input(0));
  const size_t axis = line_axis(node, 0);
  if (dims[axis].is(0)) fail_input("axis {} is empty", axis);
  dims[axis] = 1;
  if (node.attributes.integer("keepdims", 1) == 0)
    dims.erase(dims.begin() + static_cast<ptrdiff_t>(axis));
  return dims;
}

template <bool Largest, bool LastWinsTies>
KernelCall extremes_call(const Node& node) {
  const size_t axis = line_axis(node, 0);
  return with_numeric_type(node.input(0)->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::find_extremes<T, Largest, LastWinsTies>>(
        "lines.h", CppName("find_extremes", cpp_name<T>(), Largest, LastWinsTies),
        lines_of(node, axis), line_tasks(node, axis));
  });
}

KernelCall arg_kernel(const Node& node) {
  const bool last_wins = node.attributes.flag("select_last_index");
  if (node.op == "ArgMax")
    return last_wins ? extremes_call<true, true>(node) : extremes_call<true, false>(node);
  return last_wins ? extremes_call<false, true>(node) : extremes_call<false, false>(node);
}

Operator arg_operator(std::string_view name) {
  return {.name = name,
          .attributes = {"axis", "keepdims", "select_last_index"},
          .infer =
              [](const Node& node) {
                return Types{{DType::kS64, shape_of(arg_dims(node))}};
              },
          .kernel = arg_kernel,
          .dims = arg_dims};
}

Dims top_k_dims(const Node& node) {
  expect_numeric(node.input(0));
  expect_single(node.input(1));
  Dims dims = dims_of(node.input(0));
  Dim& extent = dims[line_axis(node)];
  const Dim kept = shape_argument(node.input(1), "k").at(0);
  if (extent.is_known() && kept.extent() > extent.number())
    fail_input("it keeps {} of an axis of only {}", kept.number(), extent.number());
  extent = kept;
  return dims;
}

Types infer_top_k(const Node& node) {
  const Shape shape = shape_of(top_k_dims(node));
  return {{node.input(0)->dtype(), shape}, {DType::kS64, shape}};
}

void top_k_conditions(const Node& node, Conditions& conditions) {
  const size_t axis = line_axis(node);
  conditions.at_least(dims_of(node.input(0))[axis], dims_of(node.output())[axis]);
}

KernelCall top_k_kernel(const Node& node) {
  const size_t axis = line_axis(node);
  const auto params = Sized<kernels::RankingParams>::of(
      lines_of(node, axis), dims_of(node.output())[axis],
      node.attributes.integer("largest", 1) != 0 ? 1 : 0, node.outputs().size() > 1 ? 1 : 0);
  return with_numeric_type(node.input(0)->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::rank_lines<T>>("lines.h", CppName("rank_lines", cpp_name<T>()),
                                                   params, line_tasks(node, axis),
                                                   sizeof(int) * dims_of(node.input(0))[axis]);
  });
}

void upgrade_top_k(Graph& graph, Node& node, int /*opset*/) {
  if (node.attributes.has("k")) node.attributes.set("k", Ints{node.attributes.get<int64_t>("k")});
  attribute_to_input(graph, node, "k", 1);
}

}  // namespace

Operators line_operators() {
  return {
      arg_operator("ArgMax"),
      arg_operator("ArgMin"),
      {.name = "CumSum",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"exclusive", "reverse"},
       .infer = infer_cumulative_sum,
       .kernel = cumulative_sum_kernel,
       .dims = dims_as_input},
      {.name = "LogSoftmax",
       .attributes = {"axis"},
       .infer = infer_softmax,
       .kernel = softmax_kernel<true>,
       .upgrade = upgrade_softmax,
       .dims = dims_as_input},
      {.name = "Softmax",
       .attributes = {"axis"},
       .infer = infer_softmax,
       .kernel = softmax_kernel<false>,
       .upgrade = upgrade_softmax,
       .dims = dims_as_input},
      {.name = "TopK",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"axis", "largest", "sorted"},
       .infer = infer_top_k,
       .kernel = top_k_kernel,
       .upgrade = upgrade_top_k,
       .dims = top_k_dims,
       .conditions = top_k_conditions,
       .settings = {1},
       .needs_all_outputs = true},
  };
}

}  // namespace quantc::inline ops
