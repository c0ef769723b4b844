#include "passes/flatten_volumes.h"

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/integer.h"

namespace quantc::passes {
namespace {

/// [N, D, H, W, C] as [N x D, C, H, W].
Value* as_slices(Builder& build, Value* voxels) {
  const Dims d = dims_of(voxels);
  return build.transpose(
      build.add("Reshape", {voxels, build.sizes({d[0] * d[1], d[2], d[3], d[4]})}), {0, 3, 1, 2});
}

Value* as_voxels(Builder& build, Value* volume) { return build.transpose(volume, {0, 2, 3, 4, 1}); }

/// Images whose pixels are in the order of a volume's, as [N, C, ...] with these `dims`.
Value* regrouped(Builder& build, Value* images, Dims dims) {
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  Value* pixels = build.add("Reshape", {build.transpose(images, {0, 2, 3, 1}), build.sizes(dims)});
  return build.transpose(pixels, dims.size() == 4 ? Ints{0, 3, 1, 2} : Ints{0, 4, 1, 2, 3});
}

/// The attributes for the height and width or, with `depth`, for that and a width that stays.
Attributes plane_attributes(const Node& node, bool depth = false) {
  Attributes attributes = node.attributes;
  for (const char* name :
       {"dilations", "kernel_shape", "output_padding", "output_shape", "strides"}) {
    const Ints all = attributes.get_or(name, Ints());
    if (!all.empty())
      attributes.set(name, depth ? Ints{all[0], 1} : Ints(all.end() - 2, all.end()));
  }
  if (const Ints pads = attributes.get_or("pads", Ints()); !pads.empty())
    attributes.set("pads",
                   depth ? Ints{pads[0], 0, pads[3], 0} : Ints{pads[1], pads[2], pads[4], pads[5]});
  return attributes;
}

Value* flat_pool(Builder& build, const Node& node) {
  const Dims from = dims_of(node.input(0));
  const Dims to = dims_of(node.output());
  Value* slices = as_slices(build, as_voxels(build, node.input(0)));
  if (!node.attributes.has("kernel_shape")) {
    Value* tall = regrouped(build, slices, {from[0], from[1], from[2] * from[3], from[4]});
    return regrouped(build, build.add(node.op, {tall}, node.attributes), to);
  }
  Value* pooled = build.add(node.op, {slices}, plane_attributes(node));
  Value* columns = regrouped(build, pooled, {to[0], to[1], from[2], to[3] * to[4]});
  return regrouped(build, build.add(node.op, {columns}, plane_attributes(node, true)), to);
}

/// With each group's channels repeated for each tap along the depth.
Value* flat_weights(Graph& graph, Builder& build, const Node& node) {
  const auto folded = [&](Value* value) {
    const Values constants = try_fold(graph, *value->producer());
    return constants.empty() ? value : constants[0];
  };
  const Shape w = node.input(1)->shape();
  const int64_t groups = node.attributes.integer("group", 1);
  const bool is_data_first = node.op == "ConvTranspose";
  const Ints parts = is_data_first ? Ints{groups, w[0] / groups * w[1], w[2], w[3] * w[4]}
                                   : Ints{w[0], w[1], w[2], w[3] * w[4]};
  Value* moved = folded(build.transpose(folded(build.reshape(node.input(1), parts)), {0, 2, 1, 3}));
  return folded(build.reshape(moved, is_data_first ? Ints{w[0] * w[2], w[1], w[3], w[4]}
                                                   : Ints{w[0], w[1] * w[2], w[3], w[4]}));
}

Value* flat_convolution(Graph& graph, Builder& build, const Node& node) {
  const bool is_transposed = node.op.ends_with("Transpose");
  const AxisDims z = (is_transposed ? transposed_conv_window(node) : conv_window(node)).z;
  Values inputs = node.inputs();
  Value* voxels = as_voxels(build, inputs[0]);
  if (!z.kernel.is(1) || z.stride != 1 || !z.pad_begin.is(0) || z.output != z.input) {
    Value* zero = build.number(node.attributes.integer("input_zero_point", 0), voxels->dtype());
    voxels = build.add(kDepthTaps, {voxels, build.sizes({z.output, z.pad_begin}), zero},
                       {{"kernel", z.kernel.number()},
                        {"stride", z.stride},
                        {"dilation", z.dilation},
                        {"group", node.attributes.integer("group", 1)},
                        {"transposed", is_transposed ? 1 : 0}});
  }
  inputs[0] = as_slices(build, voxels);
  inputs[1] = flat_weights(graph, build, node);
  if (Value* residual = node.input(IntLayer::kResidualInput))
    inputs[IntLayer::kResidualInput] = as_slices(build, as_voxels(build, residual));
  return regrouped(build, build.add(node.op, inputs, plane_attributes(node)),
                   dims_of(node.output()));
}

}  // namespace

void flatten_volumes(Graph& graph) {
  for (Node* node : graph.node_list()) {
    if (!has_3d_window(*node)) continue;
    Builder build(graph, *node);
    graph.supersede(node->output(), node->op.ends_with("Pool")
                                        ? flat_pool(build, *node)
                                        : flat_convolution(graph, build, *node));
  }
  graph.remove_unused();
}

}  // namespace quantc::passes
