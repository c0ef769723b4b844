#include "ops/recurrent.h"

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "qdq/patterns.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

struct GateWeights {
  Tensor integers;
  std::vector<float> scales;  ///< For each row of each direction.
};

std::optional<GateWeights> gate_weights_behind(const Value* value) {
  const Node* node = produced_by(value, "DequantizeLinear");
  if (node == nullptr || !qdq::is_stored(value) || node->input(0)->dtype() != DType::kS8)
    return std::nullopt;
  const Tensor& scales = *node->input(1)->constant();
  const Value* zero_points = node->input(2);
  if ((scales.count() > 1 && normalize_axis(node->attributes.integer("axis", 1), 3) != 1) ||
      (zero_points != nullptr && *zero_points->constant() != Tensor(zero_points->type)))
    return std::nullopt;
  return GateWeights{*node->input(0)->constant(),
                     per_channel(scales, value->shape()[0] * value->shape()[1])};
}

}  // namespace

/// The products with the input do not wait for the state, so they are one dense layer.
Refusal realize_recurrent(Graph& graph, Node& node) {
  const auto weights = gate_weights_behind(node.input(1));
  const auto recurrent = gate_weights_behind(node.input(2));
  if (!weights || !recurrent) return "its weights are not symmetric int8 constants";
  if (!qdq::quantized_behind(node.input(0))) return kFloatInput;
  const Shape shape = recurrent->integers.shape();
  if (shape[2] > kMostProducts) return kSumsOverflow;
  Builder build(graph, node);
  const Tensor matrix =
      weights->integers.reshaped({shape[0] * shape[1], node.input(1)->shape()[2]});
  Value* dequantized =
      build.add("DequantizeLinear", {build.constant(evaluate_once("Transpose", {matrix})),
                                     build.constant(Tensor::list(weights->scales))});
  Values inputs = node.inputs();
  inputs[0] = build.add("MatMul", {node.input(0), dequantized});
  inputs[1] = build.constant(Tensor::of({shape[0], shape[1]}, recurrent->scales));
  inputs[2] = build.constant(recurrent->integers);
  Attributes attributes = node.attributes;
  attributes.set("cell", node.op);
  const Values results =
      build.add_with_results(node.outputs().size(), kRecurrent, inputs, std::move(attributes));
  for (size_t i = 0; i < results.size(); ++i) graph.supersede(node.output(i), results[i]);
  Graph::detach(node);
  return realize_layer(graph, *inputs[0]->producer());
}

}  // namespace quantc::realize
