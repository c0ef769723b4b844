#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

Value* simplify_view(Builder& build, const Node& node) {
  Value* input = node.input(0);
  const Shape& shape = node.output()->shape();
  if (dims_of(input) == dims_of(node.output())) return input;
  // One open dimension follows from the element count; with two, a shape does not say enough.
  if (std::ranges::count(shape, kUnknown) > 1 || element_count(shape) == 0) return nullptr;
  if (input->shape() == shape) return input;
  const Node* inner = input->producer();
  if (inner == nullptr || !operator_of(*inner).is_view) return nullptr;
  return build.reshape(inner->input(0), shape);
}

Value* simplify_transpose(Builder& build, const Node& node) {
  Ints order = transpose_order(node);
  if (std::ranges::is_sorted(order)) return node.input(0);
  const Node* inner = produced_by(node.input(0), "Transpose");
  if (inner == nullptr) return nullptr;
  const Ints first = transpose_order(*inner);
  for (int64_t& axis : order) axis = first[static_cast<size_t>(axis)];
  if (std::ranges::is_sorted(order)) return inner->input(0);
  return build.add("Transpose", {inner->input(0)}, {{"perm", order}});
}

/// Whether every value of `from` survives a cast to `to`.
bool is_lossless(DType from, DType to) {
  if (from == DType::kF32 || from == DType::kS64) return false;
  if (from == DType::kS32) return to == DType::kS64;
  return from == DType::kBool || info(to).size > 1;
}

Value* simplify_cast(Builder& build, const Node& node) {
  Value* input = node.input(0);
  if (input->dtype() == node.output()->dtype()) return input;
  const Node* inner = produced_by(input, "Cast");
  // A float on the way would saturate where a direct cast wraps.
  if (inner == nullptr || input->dtype() == DType::kF32 ||
      !is_lossless(inner->input(0)->dtype(), input->dtype()))
    return nullptr;
  return build.add("Cast", {inner->input(0)}, node.attributes);
}

/// A mean over height and width is a global pool, which has an integer form.
Value* simplify_mean(Builder& build, const Node& node) {
  const Ints axes = node.attributes.get_or("axes", Ints{});
  if (axis_mask(axes, node.input(0)->rank()) != std::vector{false, false, true, true})
    return nullptr;
  Value* pooled = build.add("GlobalAveragePool", {node.input(0)});
  return node.attributes.integer("keepdims", 1) != 0 ? pooled : build.add("Flatten", {pooled});
}

bool pads_nothing(const Node& pad) {
  const Tensor* amounts = pad.input(1)->constant();
  return amounts != nullptr && amounts->as_vector<int64_t>() == Ints(amounts->count());
}

/// A Resize of an image as a batch of single planes is one of the image.
Value* resize_of_planes(Builder& build, const Node& reshape) {
  const Node* resize = produced_by(reshape.input(0), "Resize");
  const Node* split = resize != nullptr ? produced_by(resize->input(0), "Reshape") : nullptr;
  if (split == nullptr || resize->input(1) != nullptr || split->input(0)->rank() != 4)
    return nullptr;
  Values inputs = resize->inputs();
  inputs[0] = split->input(0);
  const Dims from = dims_of(inputs[0]);
  const Dims to = dims_of(reshape.output());
  const Dim planes = from[0] * from[1];
  if (to.size() != 4 || to[0] != from[0] || to[1] != from[1] ||
      dims_of(split->output()) != Dims{planes, 1, from[2], from[3]} ||
      dims_of(resize->output()) != Dims{planes, 1, to[2], to[3]})
    return nullptr;
  if (resize->input(3) != nullptr) {
    inputs[3] = build.join({build.dimensions(inputs[0], 0, 2),
                            build.add("Slice", {inputs[3], build.ints({2}), build.ints({4})})});
  } else if (inputs[2]->constant() == nullptr || inputs[2]->constant()->values<float>()[0] != 1 ||
             inputs[2]->constant()->values<float>()[1] != 1) {
    return nullptr;
  }
  return build.add("Resize", inputs, resize->attributes);
}

}  // namespace

Value* simplify_layout(Builder& build, const Node& node) {
  if (Value* image = node.op == "Reshape" ? resize_of_planes(build, node) : nullptr) return image;
  if (node.op == "Pad" && pads_nothing(node)) return node.input(0);
  if (operator_of(node).is_view) return simplify_view(build, node);
  if (node.op == "Transpose") return simplify_transpose(build, node);
  if (node.op == "Concat" && node.inputs().size() == 1) return node.input(0);
  if (node.op == "Cast") return simplify_cast(build, node);
  if (node.op == "ReduceMean") return simplify_mean(build, node);
  return nullptr;
}

}  // namespace quantc::passes
