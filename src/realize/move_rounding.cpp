#include <algorithm>
#include <map>

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"
#include "qdq/patterns.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

/// How many of a node's first inputs it only moves.
size_t moved_inputs(const Node& node) {
  if (node.inputs().empty() || node.outputs().size() != 1 || node.output()->dtype() != DType::kF32)
    return 0;
  if (node.op == "Concat") return node.inputs().size();
  return qdq::only_moves_values(node) ? 1 : 0;
}

Value* folded(Graph& graph, Value* value) {
  const Values constants = try_fold(graph, *value->producer());
  return constants.empty() ? value : constants[0];
}

/// The node again, with `quantized` for its first inputs.
Value* move_quantized(Graph& graph, Node& node, const Values& quantized, int zero_point) {
  Builder build(graph, node);
  Values inputs = node.inputs();
  std::ranges::copy(quantized, inputs.begin());
  if (node.op == "Pad") {
    inputs.resize(std::max<size_t>(inputs.size(), 3));
    inputs[2] = build.constant(Tensor::from_integers({quantized[0]->dtype(), {}}, {zero_point}));
  }
  return folded(graph, build.add(node.op, inputs, node.attributes));
}

/// The Q or DQ `model` again, on `input`.
Value* repeat_on(Builder build, const Node& model, Value* input, Attributes attributes = {}) {
  return build.add(model.op, {input, model.input(1), model.input(2)}, std::move(attributes));
}

/// Weights with a scale per channel may be stored the other way round.
void sink_per_axis(Graph& graph, Node& transpose, const Node& dequantize) {
  const Ints order = transpose_order(transpose);
  const auto axis = static_cast<int64_t>(
      normalize_axis(dequantize.attributes.integer("axis", 1), transpose.output()->rank()));
  Value* quantized = move_quantized(graph, transpose, {dequantize.input(0)}, 0);
  replace_node(graph, transpose,
               repeat_on({graph, transpose}, dequantize, quantized,
                         {{"axis", std::ranges::find(order, axis) - order.begin()}}));
}

void sink_dequantize(Graph& graph, Node& node) {
  const size_t count = moved_inputs(node);
  const Node* dequantize = count > 0 ? produced_by(node.input(0), "DequantizeLinear") : nullptr;
  if (dequantize == nullptr) return;
  const auto qparams = qdq::per_tensor_qparams(*dequantize);
  if (!qparams) {
    if (node.op == "Transpose" && dequantize->input(1)->type.count() > 1)
      sink_per_axis(graph, node, *dequantize);
    return;
  }
  Values quantized;
  for (size_t i = 0; i < count; ++i) {
    const auto part = qdq::quantized_behind(node.input(i));
    if (!part || part->qparams != *qparams) return;
    quantized.push_back(part->value);
  }
  replace_node(graph, node,
               repeat_on({graph, node}, *dequantize,
                         move_quantized(graph, node, quantized, qparams->zero_point)));
}

/// Whether every reader of `value` rounds it so, or else a part of it, and those add up to it.
bool is_all_rounded(const Value* value, const qdq::Quantization& qparams) {
  const auto rounds = [&](const Node* node) {
    return node != nullptr && node->op == "QuantizeLinear" &&
           qdq::per_tensor_qparams(*node) == qparams;
  };
  int64_t rounded = 0;
  for (const Node* user : value->users()) {
    if (!rounds(user) && (user->op != "Slice" || !rounds(user->output()->only_user())))
      return false;
    rounded += count_of(user->output()).nominal();
  }
  return rounded >= count_of(value).nominal();
}

/// Adds the QuantizeLinear nodes that it makes to `pending`.
void raise_quantize(Graph& graph, Node& quantize, std::vector<Node*>& pending) {
  const auto qparams = qdq::per_tensor_qparams(quantize);
  Node* mover = quantize.input(0)->only_user() != nullptr ? quantize.input(0)->producer() : nullptr;
  if (!qparams || mover == nullptr || moved_inputs(*mover) == 0) return;
  // Quantizing what a Slice or Gather then drops would be wasted.
  if (operator_of(*mover).moves_elements &&
      count_of(mover->output()).nominal() < count_of(mover->input(0)).nominal() &&
      !is_all_rounded(mover->input(0), *qparams))
    return;
  Values quantized;
  for (size_t i = 0; i < moved_inputs(*mover); ++i) {
    quantized.push_back(folded(graph, repeat_on({graph, *mover}, quantize, mover->input(i))));
    if (Node* raised = quantized.back()->producer()) pending.push_back(raised);
  }
  replace_node(graph, quantize, move_quantized(graph, *mover, quantized, qparams->zero_point));
}

/// PyTorch's attention turns the NaNs of a wholly masked row into 0, as quantizing does anyway.
void skip_nan_guard(Node& quantize) {
  const auto is_all = [](const Value* value, float number) {
    return value->constant() != nullptr &&
           value->constant()->as_vector<float>() == std::vector{number};
  };
  const Node* guard = produced_by(quantize.input(0), "Where");
  const Node* negation = guard != nullptr ? produced_by(guard->input(0), "Xor") : nullptr;
  const Node* equal = negation != nullptr ? produced_by(negation->input(0), "Equal") : nullptr;
  if (equal == nullptr) return;
  Value* data = guard->input(2);
  if (equal->inputs() == Values{data, data} && is_all(negation->input(1), 1) &&
      is_all(guard->input(1), 0) && data->rank() == guard->output()->rank())
    Graph::set_input(quantize, 0, data);
}

bool is_live_quantize(const Node* node) {
  return node->op == "QuantizeLinear" && !node->inputs().empty();
}

/// Returns whether there were any.
bool merge_equal_quantizes(Graph& graph) {
  bool merged = false;
  std::map<std::tuple<const Value*, DType, float, int>, Value*> first;
  for (Node* node : graph.node_list()) {
    const auto qparams = is_live_quantize(node) ? qdq::per_tensor_qparams(*node) : std::nullopt;
    if (!qparams) continue;
    const auto [found, is_new] = first.try_emplace(
        {node->input(0), qparams->dtype, qparams->scale, qparams->zero_point}, node->output());
    if (!is_new) replace_node(graph, *node, found->second);
    merged |= !is_new;
  }
  return merged;
}

}  // namespace

void move_rounding(Graph& graph) {
  for (Node* node : graph.node_list()) {
    if (is_live_quantize(node)) skip_nan_guard(*node);
  }
  graph.remove_unused();
  for (Node* node : graph.node_list()) sink_dequantize(graph, *node);
  merge_equal_quantizes(graph);
  for (bool merged = true; merged; merged = merge_equal_quantizes(graph)) {
    std::vector<Node*> pending = graph.node_list();
    while (!pending.empty()) {
      Node* node = pending.back();
      pending.pop_back();
      if (is_live_quantize(node)) raise_quantize(graph, *node, pending);
    }
  }
  graph.remove_unused();
}

}  // namespace quantc::realize
