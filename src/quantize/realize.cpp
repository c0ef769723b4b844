#include "quantize/realize.h"

#include "ops/operator.h"
#include "ops/window.h"
#include "passes/fold_constant.h"
#include "quantize/patterns.h"
#include "quantize/qdq_forms.h"
#include "quantize/realize_layer.h"
#include "support/json.h"

namespace quantc {
namespace {

using Refusal = std::optional<std::string>;

constexpr const char* kFloatInput = "its input is float";

Refusal realize_pass_through(Graph& graph, Node& node) {
  const auto input = codes_behind(node.input(0));
  if (!input) return kFloatInput;
  Node* quantize = node.output()->only_user();
  if (quantize == nullptr || quantize->op != "QuantizeLinear") return "its result is read as float";
  if (per_tensor_grid(*quantize) != input->grid)
    return "its input and its result have different scales";
  Values inputs = node.inputs();
  inputs[0] = input->value;
  replace_with_integer(graph, node, *quantize, node.op, inputs, node.attributes);
  return std::nullopt;
}

Refusal realize_average_pool(Graph& graph, Node& node) {
  const auto input = codes_behind(node.input(0));
  if (!input) return kFloatInput;
  const kernels::Window window = pool_window(node);
  if (int64_t{window.y.kernel} * window.x.kernel > INT32_MAX / 255)
    return "its sums could overflow 32 bits";
  const Ending ending = follow_to_end(node.output());
  if (!std::isfinite(input->grid.scale / ending.scale)) return "its scales are too far apart";
  Attributes attributes = node.attributes;
  attributes.set("input_scale", input->grid.scale);
  attributes.set("input_zero_point", input->grid.zero_point);
  attributes.set("output_scale", ending.scale);
  ending.format.store_in(attributes);
  replace_with_integer(graph, node, ending.last != nullptr ? *ending.last : node, kIntAveragePool,
                       {input->value}, std::move(attributes));
  return std::nullopt;
}

/// `node` is a QuantizeLinear, or a clamp that may lead to one.
Refusal realize_quantize(Graph& graph, Node& node) {
  Ending ending = follow_to_end(node.output());
  if (const auto bounds = clamp_bounds(node)) {
    const Node* quantize = ending.last;
    if (ending.format.dtype == DType::kF32 || quantize != node.output()->only_user())
      return kFloatInput;
    ending.format = quantized_format(per_tensor_grid(*quantize).value(), *bounds);
  } else if (const auto grid = per_tensor_grid(node)) {
    ending = {&node, grid->scale, quantized_format(*grid, {-INFINITY, INFINITY})};
  } else {
    return "its scale is not one constant";
  }
  Attributes attributes{{"scale", ending.scale}};
  ending.format.store_in(attributes);
  replace_with_integer(graph, node, *ending.last, kQuantize, {node.input(0)},
                       std::move(attributes));
  return std::nullopt;
}

Refusal realize_node(Graph& graph, Node& node) {
  if (node.op == "Conv" || node.op == "Gemm" || node.op == "MatMul")
    return realize_layer(graph, node);
  if (passes_codes_through(node)) return realize_pass_through(graph, node);
  if (is_average_pool(node)) return realize_average_pool(graph, node);
  if (node.op == "QuantizeLinear" || clamp_bounds(node)) return realize_quantize(graph, node);
  return node.op == "Add" ? "it is not the bias or residual of an int8 layer"
                          : "it has no integer form";
}

bool computes_in_float(const Node& node) {
  return node.output()->dtype() == DType::kF32 && !is_integer_operator(node.op) &&
         !operator_of(node).is_view && node.op != "DequantizeLinear";
}

Coverage measure(const Graph& graph, const std::unordered_map<const Node*, std::string>& refusals) {
  const auto stored = graph.metadata.find(kKeptFloatKey);
  const Json kept =
      stored != graph.metadata.end() ? Json::parse(stored->second, nullptr, false) : Json();
  Coverage coverage;
  for (const Node& node : graph.nodes()) {
    coverage.macs += multiply_adds(node);
    if (is_integer_operator(node.op)) coverage.int8_macs += multiply_adds(node);
    if (!computes_in_float(node)) continue;
    const bool by_choice = kept.contains(node.name) && kept[node.name].is_string();
    coverage.float_nodes.push_back(
        {node.name, node.op, by_choice ? kept[node.name].get<std::string>() : refusals.at(&node)});
  }
  return coverage;
}

}  // namespace

bool is_quantized(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.op == "QuantizeLinear" || node.op == "DequantizeLinear";
  });
}

Coverage realize(Graph& graph) {
  std::unordered_map<const Node*, std::string> refusals;
  for (Node* node : graph.node_list()) {
    if (node->inputs().empty()) continue;  // now part of an earlier node's epilogue
    if (auto refusal = realize_node(graph, *node)) refusals[node] = std::move(*refusal);
  }
  graph.remove_unused();
  fold_constant(graph, Dequantize::kFold);  // the weights of layers that stay float
  verify_types(graph);
  return measure(graph, refusals);
}

}  // namespace quantc
