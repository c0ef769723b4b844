#include "quantize/analysis/dynamic_layers.h"

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/layer.h"
#include "passes/constant_math.h"

namespace quantc::quantization {
namespace {

const Node* only_user_that_is(const Node* node, std::string_view op) {
  const Node* user = node != nullptr ? node->output()->only_user() : nullptr;
  return user != nullptr && user->op == op ? user : nullptr;
}

bool dequantize_operands(Graph& graph, Node& node) {
  const Node* cast = only_user_that_is(&node, "Cast");
  Node* scaling = only_user_that_is(cast, "Mul") != nullptr ? cast->output()->only_user() : nullptr;
  const Node* quantizer = produced_by(node.input(0), "DynamicQuantizeLinear");
  const Node* scales =
      scaling != nullptr ? produced_by(other_input(*scaling, cast->output()), "Mul") : nullptr;
  if (quantizer == nullptr || scales == nullptr || node.input(1)->constant() == nullptr ||
      node.input(1)->rank() != 2)
    return false;
  const Tensor* stored = passes::float_constant(other_input(*scales, quantizer->output(1)));
  if (stored == nullptr) return false;
  Builder build(graph, scaling, node.name);
  const int64_t filters = node.input(1)->shape()[1];
  Values weights{node.input(1), build.constant(Tensor::list(per_channel(*stored, filters)))};
  if (const Value* zeros = node.input(3); zeros != nullptr && zeros->constant() != nullptr)
    weights.push_back(build.constant(Tensor::from_integers(
        {zeros->dtype(), {filters}}, per_channel<int64_t>(*zeros->constant(), filters))));
  Value* data = build.add("DequantizeLinear", quantizer->outputs());
  graph.supersede(scaling->output(),
                  build.add("MatMul", {data, build.add("DequantizeLinear", weights)}));
  return true;
}

void split_gemm(Graph& graph, Node& node) {
  const auto axes = layer_axes(node);
  if (!axes || node.input(1)->constant() == nullptr) return;
  Builder build(graph, node);
  const Tensor& weights = *node.input(1)->constant();
  Value* product =
      build.add("MatMul", {node.input(0), build.constant(axes->weight_outputs == 0
                                                             ? evaluate_once("Transpose", {weights})
                                                             : weights)});
  graph.supersede(node.output(),
                  node.input(2) != nullptr ? build.add("Add", {product, node.input(2)}) : product);
}

}  // namespace

void spell_out_dynamic_layers(Graph& exact, Graph& rounded) {
  bool has_any = false;
  for (Node* node : rounded.node_list()) {
    if (node->op == "MatMulInteger") has_any = dequantize_operands(rounded, *node) || has_any;
  }
  if (!has_any) return;
  for (Node* node : exact.node_list()) {
    if (node->op == "Gemm") split_gemm(exact, *node);
  }
  exact.remove_unused();
  rounded.remove_unused();
}

}  // namespace quantc::quantization
