#include "quantize/write/weights_only.h"

#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "passes/fold_constant.h"
#include "passes/simplify.h"
#include "qdq/patterns.h"

namespace quantc::quantization {
namespace {

std::optional<StoredWeights> stored_weights_of(const Node& layer) {
  const auto axes = layer_axes(layer);
  const Node* source = axes ? produced_by(layer.input(1), "DequantizeLinear") : nullptr;
  if (source == nullptr || !is_8bit(source->input(0)->dtype())) return std::nullopt;
  const Tensor& scales = *source->input(1)->constant();
  if (scales.count() > 1 && normalize_axis(source->attributes.integer("axis", 1),
                                           source->output()->rank()) != axes->weight_outputs)
    return std::nullopt;
  const Value* zero_points = source->input(2);
  return StoredWeights{
      *source->input(0)->constant(), scales.as_vector<float>(),
      zero_points != nullptr ? zero_points->constant()->as_vector<int64_t>() : Ints()};
}

bool leaves_weights_open(const Scheme& scheme) {
  return scheme.runtime.is_quantc && !scheme.dynamic && scheme.per_channel &&
         !scheme.power2_weights && !scheme.power_of_2 && scheme.weight_bits == 8;
}

}  // namespace

bool has_float_activations(const Graph& graph) {
  return std::ranges::all_of(graph.nodes(), [](const Node& node) {
    if (node.op == "DequantizeLinear") return qdq::is_stored(node.output());
    return !node.op.ends_with("QuantizeLinear") && !node.op.ends_with("Integer");
  });
}

void take_stored_weights(Graph& graph, Scheme& scheme) {
  for (const Node& node : graph.nodes()) {
    if (auto stored = leaves_weights_open(scheme) ? stored_weights_of(node) : std::nullopt)
      scheme.stored_weights[node.output()->name()] = std::move(*stored);
  }
  for (const Node* node : graph.node_list()) {
    Value* value = node->output();
    if (node->op != "DequantizeLinear" ||
        std::ranges::all_of(value->users(), [](const Node* user) { return user->op == "Gather"; }))
      continue;
    graph.supersede(value, graph.add_constant(value->name(), qdq::stored_tensor(value).value()));
  }
  passes::fold_constant(graph);
  if (scheme.stored_weights.empty()) return passes::simplify(graph);
  if (scheme.method != kAutoMethod) return;
  for (const Step step :
       {Step::kRounding, Step::kPixelGrid, Step::kEqualization, Step::kSmoothing}) {
    if (scheme.allows(step)) scheme.skipped_steps.push_back(step);
  }
}

}  // namespace quantc::quantization
