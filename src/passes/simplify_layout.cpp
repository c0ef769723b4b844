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

}  // namespace

Value* simplify_layout(Builder& build, const Node& node) {
  if (operator_of(node).is_view) return simplify_view(build, node);
  if (node.op == "Transpose") return simplify_transpose(build, node);
  if (node.op == "Concat" && node.inputs().size() == 1) return node.input(0);
  if (node.op == "Cast") return simplify_cast(build, node);
  if (node.op == "ReduceMean") return simplify_mean(build, node);
  return nullptr;
}

}  // namespace quantc::passes
