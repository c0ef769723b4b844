#include <numeric>

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/transpose.h"
#include "passes/constant_math.h"
#include "qdq/patterns.h"
#include "realize/rules.h"

namespace quantc::realize {
namespace {

constexpr int64_t kPixelLevels = 256;
constexpr int64_t kMostPixelChannels = 4;

/// Arithmetic with a number for each channel, from an image's bytes to its quantized values.
struct Normalization {
  Value* pixels = nullptr;
  bool transposes = false;              ///< To channels-first.
  std::vector<const Node*> steps = {};  ///< From the last to the first.
};

Normalization normalization_behind(const Node& quantize) {
  Normalization found;
  std::vector<std::pair<size_t, bool>> axes;  // of each step, and whether the Transpose follows it
  bool is_cast = false;
  Value* value = quantize.input(0);
  while (value->producer() != nullptr && value->only_user() != nullptr) {
    const Node& node = *value->producer();
    value = node.input(0);
    if (const auto step = is_cast ? std::nullopt : qdq::affine_step(node)) {
      found.steps.push_back(&node);
      if (step->axis) axes.emplace_back(*step->axis, found.transposes);
      value = step->operand;
    } else if (node.op == "Transpose" && transpose_order(node) == Ints{0, 3, 1, 2}) {
      if (std::exchange(found.transposes, true)) return {};
    } else if (node.op != "Cast" || std::exchange(is_cast, true)) {
      return {};
    }
  }
  const auto is_of_channels = [&](std::pair<size_t, bool> axis) {
    return axis.first == (found.transposes && !axis.second ? 1 : 3);
  };
  if (value->producer() == nullptr && value->constant() == nullptr &&
      value->dtype() == DType::kU8 && value->rank() == 4 && value->type.count() != 0 &&
      value->shape()[3] > 0 && value->shape()[3] <= kMostPixelChannels &&
      std::ranges::all_of(axes, is_of_channels))
    found.pixels = value;
  return found;
}

/// As [channel][level].
Tensor tabulate_levels(const Node& quantize, const Normalization& normalization) {
  const int64_t channels = normalization.pixels->shape()[3];
  std::vector<float> levels(channels * kPixelLevels);
  for (size_t i = 0; i < levels.size(); ++i) levels[i] = static_cast<float>(i % kPixelLevels);
  Tensor table = Tensor::of({channels, kPixelLevels}, levels);
  for (auto node = normalization.steps.rbegin(); node != normalization.steps.rend(); ++node) {
    const qdq::AffineStep step = qdq::affine_step(**node).value();
    const Tensor terms = step.constant.reshaped({static_cast<int64_t>(step.constant.count()), 1});
    table = (*node)->input(0) == step.operand ? passes::apply_binary((*node)->op, table, terms)
                                              : passes::apply_binary((*node)->op, terms, table);
  }
  Tensors operands{table, *quantize.input(1)->constant()};
  if (quantize.input(2) != nullptr) operands.push_back(*quantize.input(2)->constant());
  return evaluate_once(quantize.op, operands);
}

bool changes_no_level(const Tensor& table) {
  size_t position = 0;
  return table.dtype() == DType::kU8 &&
         std::ranges::all_of(table.values<uint8_t>(),
                             [&](uint8_t entry) { return entry == position++ % kPixelLevels; });
}

}  // namespace

void form_pixel_tables(Graph& graph) {
  for (Node* node : graph.node_list()) {
    if (node->op != "QuantizeLinear" || node->inputs().empty() || !qdq::per_tensor_qparams(*node))
      continue;
    const Normalization normalization = normalization_behind(*node);
    if (normalization.pixels == nullptr) continue;
    const Tensor table = tabulate_levels(*node, normalization);
    Builder build(graph, *node);
    Value* result = normalization.pixels;
    if (!changes_no_level(table)) {
      result = build.add(std::string(kPixelTable), {result, build.constant(table, "table")},
                         {{"axis", normalization.transposes ? 1 : 3}});
    } else if (normalization.transposes) {
      result = build.transpose(result, {0, 3, 1, 2});
    }
    replace_node(graph, *node, result);
  }
  graph.remove_unused();
}

}  // namespace quantc::realize
