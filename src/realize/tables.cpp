#include <numeric>
#include <unordered_map>

#include "ops/builder.h"
#include "passes/constant_math.h"
#include "qdq/patterns.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

/// A value as a function of a quantized tensor.
struct Tabulated {
  Value* quantized;
  Tensor entries;  ///< One for each quantized value, from the least.
};

Tensor every_value(DType dtype) {
  const auto [low, high] = quantized_range(dtype);
  Ints quantized(high - low + 1);
  std::iota(quantized.begin(), quantized.end(), low);
  return Tensor::from_integers({dtype, {std::ssize(quantized)}}, quantized);
}

class TableFinder {
 public:
  explicit TableFinder(Graph& graph) : graph_(graph) {}

  void visit(Node& node) {
    if (node.inputs().empty() || !qdq::suits_a_table(node) || is_better_computed(node)) return;
    const auto result = tabulate(node);
    if (!result) return;
    Value* value = node.output();
    if (node.op == "QuantizeLinear") {
      Builder build(graph_, &node, name_of_work(node));
      const bool changes_nothing = result->entries == every_value(result->quantized->dtype());
      value = changes_nothing
                  ? result->quantized
                  : build.add(std::string(kIntTable),
                              {result->quantized, build.constant(result->entries, "table")});
      replace_node(graph_, node, value);
    }
    known_.try_emplace(value, *result);
  }

 private:
  /// A table for 16 bits is larger than the first cache.
  static bool is_better_computed(const Node& node) {
    const auto input = qdq::quantized_behind(node.input(0));
    return activation_of(node) && input && is_wide(input->qparams.dtype) &&
           node.input(0)->only_user() != nullptr && node.output()->only_user() != nullptr &&
           node.output()->only_user()->op == "QuantizeLinear";
  }

  static const std::string& name_of_work(const Node& quantize) {
    return quantize.input(0)->producer()->name;
  }

  std::optional<Tabulated> tabulate(const Node& node) {
    Value* first = node.input(0);
    if (node.op == "DequantizeLinear" && holds_codes(first->dtype()) && !qdq::is_stored(first))
      known_.try_emplace(first, Tabulated{first, every_value(first->dtype())});
    Value* quantized = nullptr;
    std::vector<std::optional<Tensor>> operands;
    for (const Value* input : node.inputs()) {
      if (input == nullptr || qdq::is_stored(input)) {
        operands.push_back(input != nullptr ? qdq::stored_tensor(input) : std::nullopt);
        continue;
      }
      const auto found = known_.find(input);
      if (found == known_.end() || (quantized != nullptr && quantized != found->second.quantized))
        return std::nullopt;
      quantized = found->second.quantized;
      operands.emplace_back(found->second.entries);
    }
    if (quantized == nullptr) return std::nullopt;
    return Tabulated{quantized, passes::apply_pointwise(node, operands)};
  }

  Graph& graph_;
  std::unordered_map<const Value*, Tabulated> known_;
};

}  // namespace

void form_tables(Graph& graph) {
  {
    TableFinder finder(graph);
    for (Node* node : graph.node_list()) finder.visit(*node);
  }
  graph.remove_unused();
}

}  // namespace quantc::realize
