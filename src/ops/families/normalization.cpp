#include <limits>
#include <numeric>

#include "kernels/generic/normalize.h"
#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

Value* epsilon(Builder& build, const Node& node) {
  return build.scalar(node.attributes.real("epsilon", 1e-5F));
}

Ints axes_from(size_t first, int rank) {
  Ints axes(static_cast<size_t>(rank) - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

/// A vector as [C, 1, ...], so that it broadcasts along axis 1 of a tensor of `rank`.
Value* along_channels(Builder& build, Value* vector, int rank) {
  Ints shape(static_cast<size_t>(rank) - 1, 1);
  shape[0] = -1;
  return build.reshape(vector, shape);
}

Value* scale_and_shift(Builder& build, Value* x, Value* scale, Value* shift) {
  Value* scaled = build.add("Mul", {x, along_channels(build, scale, x->rank())});
  return build.add("Add", {scaled, along_channels(build, shift, x->rank())});
}

/// (x - mean) / sqrt(variance + epsilon) over the axes from `first_axis` on.
Value* standardize(Builder& build, const Node& node, Value* x, size_t first_axis) {
  const Attributes over{{"axes", axes_from(first_axis, x->rank())}};
  Value* centred = build.add("Sub", {x, build.add("ReduceMean", {x}, over)});
  Value* variance = build.add("ReduceMean", {build.add("Mul", {centred, centred})}, over);
  return build.add(
      "Div", {centred, build.add("Sqrt", {build.add("Add", {variance, epsilon(build, node)})})});
}

/// For operators whose further inputs each hold one value per channel.
Types infer_channel_norm(const Node& node) {
  const Value* x = node.input(0);
  expect_rank_at_least(x, node.op == "BatchNormalization" ? 2 : 3);
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    if (!may_equal(node.input(i)->shape(), {x->shape()[1]})) {
      fail_input("{} has shape {}, but needs one value per channel of {}",
                 quote(node.input(i)->name()), to_string(node.input(i)->shape()),
                 to_string(x->shape()));
    }
  }
  return infer_float_map(node);
}

void upgrade_batch_norm(Graph& /*graph*/, Node& node, int /*opset*/) {
  if (node.attributes.flag("training_mode"))
    fail_input("it is in training mode; export the model in evaluation mode");
  if (node.attributes.integer("spatial", 1) == 1) node.attributes.erase("spatial");
}

Value* expand_batch_norm(Builder& build, const Node& node) {
  Value* deviation = build.add("Sqrt", {build.add("Add", {node.input(4), epsilon(build, node)})});
  Value* scale = build.add("Div", {node.input(1), deviation});
  Value* shift = build.add("Sub", {node.input(2), build.add("Mul", {node.input(3), scale})});
  return scale_and_shift(build, node.input(0), scale, shift);
}

Value* expand_instance_norm(Builder& build, const Node& node) {
  return scale_and_shift(build, standardize(build, node, node.input(0), 2), node.input(1),
                         node.input(2));
}

Types infer_group_norm(const Node& node) {
  Types types = infer_channel_norm(node);
  const int64_t groups = node.attributes.get<int64_t>("num_groups");
  const int64_t channels = types[0].shape[1];
  if (groups < 1 || (channels != kUnknown && channels % groups != 0))
    fail_input("{} channels do not make {} groups", channels, groups);
  return types;
}

/// Before opset 21 the scale and bias went by group.
void upgrade_group_norm(Graph& graph, Node& node, int opset) {
  const int64_t groups = node.attributes.get<int64_t>("num_groups");
  if (opset >= 21 || node.input(0) == nullptr || node.input(0)->rank() < 2) return;
  Builder build(graph, node);
  for (const size_t position : {1, 2}) {
    Value* given = node.input(position);
    if (given == nullptr || given->shape() != Shape{groups}) continue;
    Value* size = build.add("Div", {build.dimensions(node.input(0), 1, 2), build.ints({groups})});
    Value* repeated = build.add("Expand", {build.unsqueeze(given, {1}), size});
    Graph::set_input(node, position, build.reshape(repeated, {-1}));
  }
}

Value* expand_group_norm(Builder& build, const Node& node) {
  Value* x = node.input(0);
  Value* grouped = build.reshape(x, {0, node.attributes.get<int64_t>("num_groups"), -1});
  Value* restored =
      build.add("Reshape", {standardize(build, node, grouped, 2), build.add("Shape", {x})});
  return scale_and_shift(build, restored, node.input(1), node.input(2));
}

size_t norm_axis(const Node& node) {
  return normalize_axis(node.attributes.integer("axis", -1), node.input(0)->rank());
}

Types infer_layer_norm(const Node& node) {
  expect_float_inputs(node);
  const TensorType& type = node.input(0)->type;
  for (const Value* input : node.inputs()) expect_broadcasts_to(input, type.shape);
  TensorType statistics = type;
  std::fill(statistics.shape.begin() + static_cast<ptrdiff_t>(norm_axis(node)),
            statistics.shape.end(), 1);
  return {type, statistics, statistics};
}

void layer_norm_conditions(const Node& node, Conditions& conditions) {
  require_broadcast(node, conditions);
  const Dims dims = dims_of(node.input(0));
  for (const Value* terms : node.inputs())
    conditions.equal(product_of(broadcast_dims(dims, dims_of(terms))), product_of(dims));
}

KernelCall layer_norm_kernel(const Node& node) {
  const Dims dims = dims_of(node.input(0));
  const size_t axis = norm_axis(node);
  const auto strides = broadcast_strides(
      dims, {dims_of(node.input(1)), node.input(2) != nullptr ? dims_of(node.input(2)) : Dims{}});
  const Dim rows = extent_of(dims, 0, axis);
  const auto params = Sized<kernels::LayerNormParams>::of(
      rows, extent_of(dims, axis, dims.size()), strides[0], strides[1],
      node.attributes.real("epsilon", 1e-5F), std::ssize(node.outputs()));
  return portable_kernel<kernels::float_layer_norm>("normalize.h", "float_layer_norm", params,
                                                    task_count(product_of(dims), rows));
}

Values rewrite_skip_layer_norm(Builder& build, const Node& node) {
  Value* x =
      node.input(4) != nullptr ? build.add("Add", {node.input(0), node.input(4)}) : node.input(0);
  Value* sum = build.add("Add", {x, node.input(1)});
  Values results = build.add_with_results(node.outputs().size() > 1 ? 3 : 1, "LayerNormalization",
                                          {sum, node.input(2), node.input(3)},
                                          {{"epsilon", node.attributes.real("epsilon", 1e-12F)}});
  results.push_back(sum);
  return results;
}

Values rewrite_rms_norm(Builder& build, const Node& node) {
  Value* x = node.input(0);
  const Attributes over{{"axes", axes_from(norm_axis(node), x->rank())}};
  Value* mean_square = build.add("ReduceMean", {build.add("Mul", {x, x})}, over);
  Value* root = build.add("Sqrt", {build.add("Add", {mean_square, epsilon(build, node)})});
  return {build.add("Mul", {build.add("Div", {x, root}), node.input(1)})};
}

Types infer_local_response(const Node& node) {
  expect_rank_at_least(node.input(0), 2);
  const int64_t size = node.attributes.get<int64_t>("size");
  if (size < 1 || size > kMaxElements) fail_input("its size is {}", size);
  return infer_float_map(node);
}

KernelCall local_response_kernel(const Node& node) {
  const Attributes& given = node.attributes;
  const Dims dims = dims_of(node.input(0));
  const int64_t size = given.get<int64_t>("size");
  const auto params = Sized<kernels::LocalResponseParams>::of(
      lines_along(dims, 1), size, given.real("alpha", 1e-4F), given.real("beta", 0.75F),
      given.real("bias", 1));
  return portable_kernel<kernels::local_response_norm>(
      "normalize.h", "local_response_norm", params,
      task_count(product_of(dims) * size, dims[0] * dims[1]));
}

Types infer_lp_norm(const Node& node) {
  norm_axis(node);
  const int64_t p = node.attributes.integer("p", 2);
  if (p != 1 && p != 2) fail_input("p is {}, but must be 1 or 2", p);
  return infer_float_map(node);
}

Value* expand_lp_norm(Builder& build, const Node& node) {
  Value* x = node.input(0);
  Value* axes = build.constant(Tensor::list(Ints{static_cast<int64_t>(norm_axis(node))}));
  const bool squares = node.attributes.integer("p", 2) == 2;
  Value* sum =
      build.add("ReduceSum", {squares ? build.add("Mul", {x, x}) : build.add("Abs", {x}), axes});
  // The floor makes an all-zero vector come out as zeros.
  Value* floored = build.add("Clip", {sum, build.scalar(std::numeric_limits<float>::min())});
  return build.add("Div", {x, squares ? build.add("Sqrt", {floored}) : floored});
}

}  // namespace

Operators normalization_operators() {
  return {
      {.name = "BatchNormalization",
       .min_inputs = 5,
       .max_inputs = 5,
       .attributes = {"epsilon", "momentum", "training_mode"},
       .infer = infer_channel_norm,
       .expand = expand_batch_norm,
       .upgrade = upgrade_batch_norm,
       .dims = dims_as_input,
       .limits = "No training mode"},
      {.name = "GroupNormalization",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"epsilon", "num_groups", "stash_type"},
       .infer = infer_group_norm,
       .expand = expand_group_norm,
       .upgrade = upgrade_group_norm,
       .spell_out = expand_group_norm,
       .dims = dims_as_input},
      {.name = "InstanceNormalization",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"epsilon"},
       .infer = infer_channel_norm,
       .expand = expand_instance_norm,
       .dims = dims_as_input},
      {.name = "LayerNormalization",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"axis", "epsilon", "stash_type"},
       .infer = infer_layer_norm,
       .kernel = layer_norm_kernel,
       .dims = dims_as_input,
       .conditions = layer_norm_conditions},
      {.name = "LpNormalization",
       .attributes = {"axis", "p"},
       .infer = infer_lp_norm,
       .expand = expand_lp_norm,
       .dims = dims_as_input},
      {.name = "LRN",
       .attributes = {"alpha", "beta", "bias", "size"},
       .infer = infer_local_response,
       .kernel = local_response_kernel,
       .dims = dims_as_input},
      {.name = "RMSNormalization",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"axis", "epsilon", "stash_type"},
       .rewrite = rewrite_rms_norm},
      {.name = "com.microsoft.SkipLayerNormalization",
       .min_inputs = 3,
       .max_inputs = 5,
       .attributes = {"epsilon"},
       .rewrite = rewrite_skip_layer_norm},
  };
}

}  // namespace quantc::inline ops
