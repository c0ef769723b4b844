#include "quantize/write/dynamic.h"

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "quantize/write/weights.h"

namespace quantc::quantization {
namespace {

const Node& add_quantizer(Graph& graph, Value* data, Node& before) {
  const std::string& name = data->name();
  Node& node =
      graph.add_node("DynamicQuantizeLinear", name + "/quantize", {data},
                     {name + "/codes", name + "/scale", name + "/zero_point"}, {}, &before);
  assign_types(node);
  return node;
}

void rewrite_dense(Graph& graph, Node& node, const Node& quantizer, const Scheme& scheme) {
  Tensor matrix = *node.input(1)->constant();
  if (layer_axes(node).value().weight_outputs == 0) matrix = evaluate_once("Transpose", {matrix});
  const QuantizedWeights weights = quantize_weights(
      Filters(matrix, 1, WeightLimits::of(node, scheme), scheme), {}, {}, 1, scheme);
  const Shape per_scale = weights.scales.size() == 1 ? Shape{} : Shape{std::ssize(weights.scales)};
  Builder build(graph, node);
  Value* sums =
      build.add("MatMulInteger", {quantizer.output(0), build.constant(weights.integers, "codes"),
                                  quantizer.output(2),
                                  build.constant(Tensor({DType::kS8, per_scale}), "zero_point")});
  Value* real = build.add("Cast", {sums}, {{"to", info(DType::kF32).onnx_code}});
  Value* scales = build.add(
      "Mul", {quantizer.output(1), build.constant(Tensor::of(per_scale, weights.scales), "scale")});
  Value* result = build.add("Mul", {real, scales});
  graph.supersede(node.output(),
                  node.input(2) != nullptr ? build.add("Add", {result, node.input(2)}) : result);
}

}  // namespace

void quantize_dynamically(Graph& graph, Annotation& annotation, const Scheme& scheme) {
  std::unordered_map<const Value*, const Node*> quantizers;
  std::erase_if(annotation.layers, [&](const AnnotatedLayer& layer) {
    const bool is_dense = layer.node->op == "Gemm" || layer.node->op == "MatMul";
    if (!is_dense)
      annotation.kept_float[layer.node->name] = "--dynamic quantizes only dense layers";
    return !is_dense;
  });
  for (const AnnotatedLayer& layer : annotation.layers) {
    const Node*& quantizer = quantizers[layer.node->input(0)];
    if (quantizer == nullptr) quantizer = &add_quantizer(graph, layer.node->input(0), *layer.node);
    rewrite_dense(graph, *layer.node, *quantizer, scheme);
  }
  graph.remove_unused();
}

}  // namespace quantc::quantization
