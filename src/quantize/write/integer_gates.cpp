#include "quantize/write/integer_gates.h"

#include "ops/activation.h"
#include "ops/builder.h"
#include "passes/constant_math.h"
#include "qdq/operands.h"
#include "quantize/scheme.h"

namespace quantc::quantization {
namespace {

/// Rounds `value` to a byte, and gives that back from 0 to 1.
Value* as_gate(Builder& build, Value* value, float step, int zero_point = 0) {
  Value* zero = build.number(0, DType::kU8);
  Value* quantized = build.add(
      "QuantizeLinear",
      {value, build.scalar(step), zero_point == 0 ? zero : build.number(zero_point, DType::kU8)});
  return build.add("DequantizeLinear", {quantized, build.scalar(1.0F / 255), zero});
}

/// clamp(x * alpha + beta, 0, 1) is x + beta / alpha, clamped by its rounding.
Value* hard_gate(Builder& build, Value* x, const ActivationFunction& function) {
  Value* offset = build.add("DequantizeLinear", {build.number(1, DType::kU8),
                                                 build.scalar(function.beta / function.alpha),
                                                 build.number(0, DType::kU8)});
  return as_gate(build, build.add("Add", {x, offset}), 1 / function.alpha / 255);
}

Value* rounded(Builder& build, Value* value, const qdq::Quantization& qparams) {
  Value* scale = build.scalar(qparams.scale);
  Value* zero_point = build.number(qparams.zero_point, qparams.dtype);
  return build.add("DequantizeLinear",
                   {build.add("QuantizeLinear", {value, scale, zero_point}), scale, zero_point});
}

/// A convolution's weights or bias, with each filter's times its factor. The integers stay.
Value* times(Builder& build, Value* operand, const Tensor& factors) {
  if (operand->constant() != nullptr)
    return build.constant(passes::apply_binary("Mul", *operand->constant(), factors));
  const Node& stored = *operand->producer();
  return build.add(
      stored.op,
      {stored.input(0),
       build.constant(passes::apply_binary("Mul", *stored.input(1)->constant(), factors)),
       stored.input(2)},
      stored.attributes);
}

/// The gate needs the convolution's result as it is, and the product needs it with the channel
/// scales, so it runs once for each. `last` applies those, or is the activation. Rounding the first
/// from -3 to 3 makes the gate.
void spell_out_with_twin(Graph& graph, const Node& activation, Node& last,
                         const ActivationFunction& function) {
  Value* x = activation.input(0);
  const Node& conv = *x->producer();
  const qdq::Quantization result = qdq::per_tensor_qparams(*last.output()->only_user()).value();
  Builder build(graph, last);
  const float shut = function.beta / function.alpha;
  const float high = result.scale * static_cast<float>(UINT8_MAX - result.zero_point);
  if (&last == &activation) {
    x = rounded(build, x, activation_quantization({-shut, std::max(high, shut)}, Scheme()));
    return graph.supersede(last.output(), build.add("Mul", {x, hard_gate(build, x, function)}));
  }
  const float low = -kTwinReach * result.scale * (static_cast<float>(result.zero_point) + 0.5F);
  const Tensor factors = Tensor::list(last.input(1)->constant()->as_vector<float>());
  Values operands{conv.input(0), times(build, conv.input(1), factors)};
  if (conv.input(2) != nullptr) operands.push_back(times(build, conv.input(2), factors));
  Value* scaled = rounded(build, build.add("Conv", operands, conv.attributes),
                          activation_quantization({low, high}, Scheme()));
  graph.supersede(last.output(), build.add("Mul", {scaled, as_gate(build, x, shut / 128, 128)}));
}

}  // namespace

void spell_out_integer_gates(Graph& graph) {
  using enum kernels::Activation;
  for (Node* node : graph.node_list()) {
    const auto function = activation_of(*node);
    Node* reader = node->output()->only_user();
    Value* x = node->input(0);
    Node* last = reader != nullptr && reader->op == "Mul" &&
                         passes::float_constant(reader->input(1)) != nullptr
                     ? reader
                     : node;
    const Node* rounding = last->output()->only_user();
    if (function && function->kind == kHardSwish && produced_by(x, "Conv") != nullptr &&
        produced_by(x->producer()->input(1), "DequantizeLinear") != nullptr &&
        rounding != nullptr && rounding->op == "QuantizeLinear") {
      spell_out_with_twin(graph, *node, *last, *function);
      continue;
    }
    if (!function || produced_by(x, "DequantizeLinear") == nullptr || reader == nullptr ||
        reader->op != "QuantizeLinear")
      continue;
    Builder build(graph, *node);
    Value* gate = nullptr;
    if (function->kind == kSwish && function->alpha == 1)
      gate = as_gate(build, build.add("Sigmoid", {x}), 1.0F / 255);
    if (function->kind == kHardSwish && function->alpha > 0 && function->beta > 0)
      gate = hard_gate(build, x, *function);
    if (gate != nullptr) graph.supersede(node->output(), build.add("Mul", {x, gate}));
  }
  graph.remove_unused();
}

}  // namespace quantc::quantization
