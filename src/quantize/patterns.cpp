#include "quantize/patterns.h"

#include "ops/layer.h"
#include "ops/operator.h"

namespace quantc {
namespace {

bool is_stored(const Value* value) {
  const Node* dequantize = produced_by(value, "DequantizeLinear");
  if (dequantize == nullptr) return value->constant() != nullptr;
  return std::ranges::all_of(dequantize->inputs(),
                             [](const Value* input) { return input->constant() != nullptr; });
}

Node* add_after(const Value* result) {
  Node* add = result->only_user();
  return add != nullptr && add->op == "Add" && add->output()->shape() == result->shape() ? add
                                                                                         : nullptr;
}

}  // namespace

bool passes_codes_through(const Node& node) {
  return node.op == "MaxPool" || node.op == "Transpose" || operator_of(node).is_view;
}

bool is_average_pool(const Node& node) {
  return node.op == "AveragePool" || node.op == "GlobalAveragePool";
}

Node* residual_add_after(const Value* result) {
  Node* add = add_after(result);
  if (add == nullptr) return nullptr;
  const Value* other = other_input(*add, result);
  return other->shape() == result->shape() && !is_stored(other) ? add : nullptr;
}

Node* bias_add_after(const Value* result, size_t channel_axis) {
  Node* add = add_after(result);
  if (add == nullptr) return nullptr;
  const Value* other = other_input(*add, result);
  return is_stored(other) && varies_only_along(other->shape(), result->rank(), channel_axis)
             ? add
             : nullptr;
}

}  // namespace quantc
