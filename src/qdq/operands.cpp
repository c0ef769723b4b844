#include "qdq/operands.h"

#include <algorithm>

namespace quantc::qdq {

std::optional<Quantization> qparams_with_one_zero_point(const Node& node) {
  const DType dtype = (node.op == "QuantizeLinear" ? node.output() : node.input(0))->dtype();
  const Tensor* scale = node.input(1)->constant();
  const Value* zero_point = node.input(2);
  if (!holds_codes(dtype) || scale == nullptr || scale->count() == 0 ||
      (zero_point != nullptr && zero_point->constant() == nullptr))
    return std::nullopt;
  const std::vector<int> zeros =
      zero_point != nullptr ? zero_point->constant()->as_vector<int>() : std::vector{0};
  if (std::ranges::count(zeros, zeros[0]) != std::ssize(zeros)) return std::nullopt;
  return Quantization{dtype, scale->values<float>()[0], zeros[0]};
}

std::optional<Quantization> per_tensor_qparams(const Node& node) {
  return node.input(1)->type.count() == 1 ? qparams_with_one_zero_point(node) : std::nullopt;
}

std::optional<QuantizedValue> quantized_behind(const Value* value) {
  const Node* dequantize = produced_by(value, "DequantizeLinear");
  const auto qparams = dequantize != nullptr ? per_tensor_qparams(*dequantize) : std::nullopt;
  return qparams ? std::optional(QuantizedValue{dequantize->input(0), *qparams}) : std::nullopt;
}

bool is_dynamic_layer(const Node& node) {
  return node.op == "MatMulInteger" || node.op == "ConvInteger";
}

bool is_quantized(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.op == "QuantizeLinear" || node.op == "DequantizeLinear" || is_dynamic_layer(node);
  });
}

}  // namespace quantc::qdq
