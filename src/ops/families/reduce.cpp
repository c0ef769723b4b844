#include "kernels/generic/reduce.h"

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

/// ReduceSum takes its axes as an input, ReduceMean as an attribute.
std::vector<bool> reduced_axes(const Node& node) {
  const int rank = node.input(0)->rank();
  const Ints axes = node.input(1) != nullptr ? constant_integers(node.input(1), "axes")
                                             : node.attributes.get_or("axes", Ints{});
  if (!axes.empty()) return axis_mask(axes, rank);
  std::vector<bool> all(static_cast<size_t>(rank), !node.attributes.flag("noop_with_empty_axes"));
  return all;
}

Types infer_reduce(const Node& node) {
  expect_dtype(node.input(0), {DType::kF32});
  const std::vector<bool> reduced = reduced_axes(node);
  Shape shape;
  for (size_t i = 0; i < reduced.size(); ++i) {
    if (!reduced[i]) {
      shape.push_back(node.input(0)->shape()[i]);
    } else if (node.attributes.integer("keepdims", 1) != 0) {
      shape.push_back(1);
    }
  }
  return {{DType::kF32, shape}};
}

KernelCall reduce_kernel(const Node& node) {
  const Shape& shape = node.input(0)->shape();
  const Ints steps = dense_steps(shape);
  const std::vector<bool> reduced = reduced_axes(node);
  const auto strides_where = [&](bool is_reduced) {
    Shape extents;
    Ints chosen;
    for (size_t i = 0; i < shape.size(); ++i) {
      if (reduced[i] != is_reduced) continue;
      extents.push_back(shape[i]);
      chosen.push_back(steps[i]);
    }
    return make_strides(extents, chosen);
  };
  kernels::ReduceParams params{strides_where(false), strides_where(true), 1};
  if (node.op == "ReduceMean") params.divisor = params.reduced.count();
  return portable_kernel<kernels::reduce>("reduce.h", "reduce", params,
                                          task_count(extent_of(shape), params.kept.count()));
}

void upgrade_reduce_sum(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "axes", 1);
}

void upgrade_reduce_mean(Graph& /*graph*/, Node& node, int /*opset*/) {
  const Ints axes = node.input(1) != nullptr ? constant_integers(node.input(1), "axes") : Ints{};
  Graph::set_input(node, 1, nullptr);
  if (!axes.empty()) node.attributes.set("axes", axes);
  if (!node.attributes.has("axes") && node.attributes.flag("noop_with_empty_axes")) {
    node.op = "Identity";
    node.attributes = {};
  }
  node.attributes.erase("noop_with_empty_axes");
}

size_t softmax_axis(const Node& node) {
  return normalize_axis(node.attributes.integer("axis", -1), node.input(0)->rank());
}

Types infer_softmax(const Node& node) {
  softmax_axis(node);
  return infer_float_map(node);
}

KernelCall softmax_kernel(const Node& node) {
  const Shape& shape = node.input(0)->shape();
  const size_t axis = softmax_axis(node);
  const kernels::SoftmaxParams params{extent_of(shape, 0, axis), extent_of(shape, axis, axis + 1),
                                      extent_of(shape, axis + 1, shape.size())};
  return portable_kernel<kernels::softmax>(
      "reduce.h", "softmax", params,
      task_count(extent_of(shape), int64_t{params.outer} * params.inner));
}

/// Before opset 13, Softmax ran over all axes from `axis` on.
void upgrade_softmax(Graph& graph, Node& node, int opset) {
  Value* input = node.input(0);
  if (opset >= 13 || input == nullptr) return;
  const size_t axis = normalize_axis(node.attributes.integer("axis", 1), input->rank());
  node.attributes.set("axis", static_cast<int64_t>(axis));
  if (extent_of(input->shape(), axis + 1, input->shape().size()) == 1) return;
  Builder build(graph, node);
  Value* flat = build.add("Softmax", {build.add("Flatten", {input}, node.attributes)});
  node.op = "Reshape";
  node.attributes = {};
  Graph::set_input(node, 1, build.add("Shape", {input}));
  Graph::set_input(node, 0, flat);
}

}  // namespace

Operators reduce_operators() {
  return {
      {.name = "ReduceMean",
       .attributes = {"axes", "keepdims"},
       .infer = infer_reduce,
       .kernel = reduce_kernel,
       .upgrade = upgrade_reduce_mean},
      {.name = "ReduceSum",
       .max_inputs = 2,
       .attributes = {"keepdims", "noop_with_empty_axes"},
       .infer = infer_reduce,
       .kernel = reduce_kernel,
       .upgrade = upgrade_reduce_sum},
      {.name = "Softmax",
       .attributes = {"axis"},
       .infer = infer_softmax,
       .kernel = softmax_kernel,
       .upgrade = upgrade_softmax},
  };
}

}  // namespace quantc
