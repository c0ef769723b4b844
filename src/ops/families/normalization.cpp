#include <limits>
#include <numeric>

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc {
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
  norm_axis(node);
  const Shape& shape = node.input(0)->shape();
  for (const Value* input : node.inputs()) {
    if (!may_equal(broadcast(shape, input->shape()), shape))
      fail_input("{} does not suit an input of {}", quote(input->name()), to_string(shape));
  }
  return infer_float_map(node);
}

Value* expand_layer_norm(Builder& build, const Node& node) {
  Value* scaled =
      build.add("Mul", {standardize(build, node, node.input(0), norm_axis(node)), node.input(1)});
  return node.input(2) != nullptr ? build.add("Add", {scaled, node.input(2)}) : scaled;
}

Types infer_lp_norm(const Node& node) {
  norm_axis(node);
  if (node.attributes.integer("p", 2) != 2) fail_input("only p = 2 is supported");
  return infer_float_map(node);
}

Value* expand_lp_norm(Builder& build, const Node& node) {
  Value* x = node.input(0);
  Value* axes = build.constant(Tensor::list(Ints{static_cast<int64_t>(norm_axis(node))}));
  Value* squares = build.add("ReduceSum", {build.add("Mul", {x, x}), axes});
  // The floor makes an all-zero vector come out as zeros.
  Value* floored = build.add("Clip", {squares, build.scalar(std::numeric_limits<float>::min())});
  return build.add("Div", {x, build.add("Sqrt", {floored})});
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
       .upgrade = upgrade_batch_norm},
      {.name = "GroupNormalization",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"epsilon", "num_groups", "stash_type"},
       .infer = infer_group_norm,
       .expand = expand_group_norm},
      {.name = "InstanceNormalization",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"epsilon"},
       .infer = infer_channel_norm,
       .expand = expand_instance_norm},
      {.name = "LayerNormalization",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"axis", "epsilon", "stash_type"},
       .infer = infer_layer_norm,
       .expand = expand_layer_norm},
      {.name = "LpNormalization",
       .attributes = {"axis", "p"},
       .infer = infer_lp_norm,
       .expand = expand_lp_norm},
  };
}

}  // namespace quantc
