#include "quantize/write/integer_gates.h"

#include "ops/activation.h"
#include "ops/builder.h"

namespace quantc::quantization {
namespace {

/// Rounds `value` from 0 to `top`, and gives it back from 0 to 1.
Value* as_gate(Builder& build, Value* value, float top) {
  Value* zero = build.number(0, DType::kU8);
  Value* quantized = build.add("QuantizeLinear", {value, build.scalar(top / 255), zero});
  return build.add("DequantizeLinear", {quantized, build.scalar(1.0F / 255), zero});
}

/// clamp(x * alpha + beta, 0, 1) is x + beta / alpha, clamped by its rounding.
Value* hard_gate(Builder& build, Value* x, const ActivationFunction& function) {
  Value* offset = build.add("DequantizeLinear", {build.number(1, DType::kU8),
                                                 build.scalar(function.beta / function.alpha),
                                                 build.number(0, DType::kU8)});
  return as_gate(build, build.add("Add", {x, offset}), 1 / function.alpha);
}

}  // namespace

void spell_out_integer_gates(Graph& graph) {
  using enum kernels::Activation;
  for (Node* node : graph.node_list()) {
    const auto function = activation_of(*node);
    const Node* reader = node->output()->only_user();
    Value* x = node->input(0);
    if (!function || produced_by(x, "DequantizeLinear") == nullptr || reader == nullptr ||
        reader->op != "QuantizeLinear")
      continue;
    Builder build(graph, *node);
    Value* gate = nullptr;
    if (function->kind == kSwish && function->alpha == 1)
      gate = as_gate(build, build.add("Sigmoid", {x}), 1);
    if (function->kind == kHardSwish && function->alpha > 0 && function->beta > 0)
      gate = hard_gate(build, x, *function);
    if (gate != nullptr) graph.supersede(node->output(), build.add("Mul", {x, gate}));
  }
  graph.remove_unused();
}

}  // namespace quantc::quantization
