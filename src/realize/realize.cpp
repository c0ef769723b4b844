#include "realize/realize.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ops/operator.h"
#include "ops/recurrent.h"
#include "passes/flatten_volumes.h"
#include "passes/fold_constant.h"
#include "qdq/patterns.h"
#include "realize/rules.h"
#include "support/json.h"

namespace quantc::realize {
namespace {

/// Their float results are the same with any C library.
bool is_correctly_rounded(const Node& node) {
  constexpr std::array<std::string_view, 13> kOperators{"Add", "Cast",  "Concat", "Div", "Floor",
                                                        "Max", "Min",   "Mul",    "Pad", "Range",
                                                        "Sub", "Where", kSizes};
  return operator_of(node).moves_elements || std::ranges::count(kOperators, node.op) > 0;
}

Refusal realize_node(Graph& graph, Node& node) {
  const auto is_empty = [](const Value* value) {
    return value != nullptr && value->type.count() == 0;
  };
  if (is_empty(node.input(0)) || is_empty(node.output())) return "it is empty";
  if (qdq::is_dynamic_layer(node)) return realize_dynamic_layer(graph, node);
  if (is_recurrent(node)) return realize_recurrent(graph, node);
  if (operator_of(node).depth != nullptr) return realize_layer(graph, node);
  if (qdq::is_arithmetic(node)) return realize_arithmetic(graph, node);
  if (qdq::is_average_pool(node)) return realize_average_pool(graph, node);
  if (qdq::is_interpolation(node)) return realize_interpolation(graph, node);
  if (activation_of(node) && qdq::quantized_behind(node.input(0)))
    return realize_activation(graph, node);
  if (node.op == "Softmax") return realize_softmax(graph, node);
  if (node.op == "LayerNormalization") return realize_layer_norm(graph, node);
  if (node.op == "QuantizeLinear") return realize_quantize(graph, node);
  if (node.op == "Concat") return "its parts are not all rounded with one scale";
  if (!qdq::only_moves_values(node) && !qdq::suits_a_table(node)) return "it has no integer form";
  return qdq::quantized_behind(node.input(0)) ? "its result is read as float" : kFloatInput;
}

bool is_in_int8(const Node& node) { return is_integer_operator(node.op) || node.op == kRecurrent; }

/// A MatMulInteger that is left runs on a slow kernel, and so counts too.
bool computes_in_float(const Node& node) {
  if (is_in_int8(node) || operator_of(node).is_view || node.op == "DequantizeLinear") return false;
  if (node.output()->trace.from_shapes && is_correctly_rounded(node)) return false;
  // Padding what is about to be quantized gives the same bits everywhere.
  const Node* reader = node.output()->only_user();
  if (node.op == "Pad" && reader != nullptr && reader->op == kQuantize) return false;
  return node.output()->dtype() == DType::kF32 || qdq::is_dynamic_layer(node);
}

/// The nodes after the last integer layer on every path.
std::unordered_set<const Node*> tail_of(const Graph& graph) {
  std::unordered_set<const Node*> tail;
  const auto in_tail = [&](const Node* node) { return tail.contains(node); };
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const auto ends = [&](const Value* output) {
      return std::ranges::all_of(output->users(), in_tail);
    };
    if (operator_of(*node).depth == nullptr && std::ranges::all_of(node->outputs(), ends))
      tail.insert(&*node);
  }
  return tail;
}

}  // namespace

Coverage measure(const Graph& graph, const Refusals& refusals) {
  const auto stored = graph.metadata.find(qdq::kKeptFloatKey);
  const Json kept = stored != graph.metadata.end() ? parse_json_or_null(stored->second) : Json();
  const auto tail = tail_of(graph);
  Coverage coverage;
  for (const Node& node : graph.nodes()) {
    const int64_t macs = graph.open.usual(open_multiply_adds(node));
    coverage.macs += macs;
    if (is_in_int8(node)) coverage.int8_macs += macs;
    if (is_in_int8(node) && is_wide(node.input(0)->dtype())) coverage.wide_macs += macs;
    if (!computes_in_float(node)) continue;
    std::string reason = refusals.at(node.output()->id());
    if (tail.contains(&node) && coverage.int8_macs > 0) reason = "it comes after the last layer";
    if (node.output()->trace.from_shapes)
      reason = "it follows from the shapes, and runs when they change";
    if (kept.contains(node.name) && kept[node.name].is_string())
      reason = kept[node.name].get<std::string>();
    coverage.float_nodes.push_back({node.name, node.op, std::move(reason)});
  }
  return coverage;
}

Refusals form_integer_nodes(Graph& graph) {
  form_channel_norms(graph);
  form_pixel_tables(graph);
  move_rounding(graph);
  form_tables(graph);
  Refusals refusals;
  std::map<std::string, std::string> by_name;
  for (Node* node : graph.node_list()) {
    // One that reads nothing is now part of an earlier node's epilogue.
    if (node->inputs().empty() || is_integer_operator(node->op)) continue;
    if (const auto refusal = realize_node(graph, *node))
      refusals[node->output()->id()] = by_name[node->name] = *refusal;
  }
  graph.remove_unused();
  passes::flatten_volumes(graph);
  // The parts of a node that was taken apart have its name.
  for (const Node& node : graph.nodes())
    refusals.try_emplace(node.output()->id(), by_name[node.name]);
  passes::fold_constant(graph, passes::Dequantize::kFold);  // the weights of layers that stay float
  verify_types(graph);
  return refusals;
}

}  // namespace quantc::realize
