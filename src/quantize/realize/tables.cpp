#include <numeric>
#include <unordered_map>

#include "ops/builder.h"
#include "passes/constant_math.h"
#include "quantize/patterns.h"
#include "quantize/realize/rules.h"

namespace quantc {
namespace {

/// A value as a function of a tensor of codes.
struct Tabulated {
  Value* codes;
  Tensor entries;  ///< One for each code, from the least.
};

Tensor every_code(DType dtype) {
  Ints codes(256);
  std::iota(codes.begin(), codes.end(), range_of_8bit(dtype).low);
  return Tensor::from_integers({dtype, {256}}, codes);
}

class TableFinder {
 public:
  explicit TableFinder(Graph& graph) : graph_(graph) {}

  void visit(Node& node) {
    if (node.inputs().empty() || !suits_a_table(node)) return;
    const auto result = tabulate(node);
    if (!result) return;
    Value* value = node.output();
    if (node.op == "QuantizeLinear") {
      Builder build(graph_, &node, name_of_work(node));
      const bool changes_nothing = result->entries == every_code(result->codes->dtype());
      value = changes_nothing
                  ? result->codes
                  : build.add(std::string(kIntTable),
                              {result->codes, build.constant(result->entries, "table")});
      replace_node(graph_, node, value);
    }
    known_.try_emplace(value, *result);
  }

 private:
  static const std::string& name_of_work(const Node& quantize) {
    return quantize.input(0)->producer()->name;
  }

  std::optional<Tabulated> tabulate(const Node& node) {
    Value* first = node.input(0);
    if (node.op == "DequantizeLinear" && is_8bit(first->dtype()) && !is_stored(first))
      known_.try_emplace(first, Tabulated{first, every_code(first->dtype())});
    Value* codes = nullptr;
    std::vector<std::optional<Tensor>> operands;
    for (const Value* input : node.inputs()) {
      if (input == nullptr || is_stored(input)) {
        operands.push_back(input != nullptr ? stored_tensor(input) : std::nullopt);
        continue;
      }
      const auto found = known_.find(input);
      if (found == known_.end() || (codes != nullptr && codes != found->second.codes))
        return std::nullopt;
      codes = found->second.codes;
      operands.emplace_back(found->second.entries);
    }
    if (codes == nullptr) return std::nullopt;
    return Tabulated{codes, apply_pointwise(node, operands)};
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

}  // namespace quantc
