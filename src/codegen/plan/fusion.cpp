#include "codegen/plan/fusion.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/plan/operands.h"
#include "ops/integer.h"
#include "passes/simplify_rules.h"

namespace quantc::codegen {
namespace {

using Chain = std::vector<const Node*>;

/// The `op` that computes `value` for one reader alone.
const Node* sole_source(const Value* value, std::string_view op) {
  return value->only_user() != nullptr ? produced_by(value, op) : nullptr;
}

Chain prologue_chain(const Node& layer) {
  const auto is_plain = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  const kernels::Window w = layer_window(layer).at();
  const Node* before = layer.input(0)->producer();
  const bool suits = is_plain(w.y) && is_plain(w.x) && layer.attributes.integer("group", 1) == 1 &&
                     before != nullptr && layer.input(0)->only_user() != nullptr &&
                     prologue_operands(*before).data != nullptr &&
                     is_8bit(layer.input(0)->dtype()) &&
                     is_8bit(prologue_operands(*before).data->dtype());
  return suits ? Chain{before, &layer} : Chain();
}

Chain image_chain(const Node& quantize) {
  const Node* pad = sole_source(quantize.input(0), "Pad");
  const Value* planes = (pad != nullptr ? *pad : quantize).input(0);
  const auto is_constant = [](const Value* terms) {
    return terms == nullptr || terms->constant() != nullptr;
  };
  const bool suits =
      quantize.attributes.integer("axis", 1) == 1 && is_8bit(quantize.output()->dtype()) &&
      (pad == nullptr || passes::zero_border(*pad)) && planes->producer() == nullptr &&
      planes->constant() == nullptr && planes->only_user() != nullptr && planes->rank() == 4 &&
      planes->shape()[1] == 3 && planes->type.count() != 0 &&
      std::ranges::all_of(std::span(quantize.inputs()).subspan(1), is_constant) &&
      std::ranges::any_of(quantize.output()->users(),
                          [](const Node* reader) { return reader->op == kIntConv; });
  if (!suits) return {};
  return pad != nullptr ? Chain{pad, &quantize} : Chain{&quantize};
}

Chain attention_chain(const Node& mixture) {
  const Node* softmax = sole_source(mixture.input(0), kIntSoftmax);
  if (softmax == nullptr) return {};
  const Node* masking = sole_source(softmax->input(0), "Add");
  const Value* mask = masking != nullptr ? attention_mask(*masking) : nullptr;
  const Node* scores = sole_source(
      mask != nullptr ? masking->input(masking->input(0) == mask ? 1 : 0) : softmax->input(0),
      kIntMatMul);
  if (scores == nullptr) return {};
  const Dims shape = dims_of(scores->output());
  const Dims result = dims_of(mixture.output());
  const bool suits = axis_of(*softmax) == shape.size() - 1 &&
                     std::equal(shape.begin(), shape.end() - 1, result.begin(), result.end() - 1);
  if (!suits) return {};
  return mask != nullptr ? Chain{scores, masking, softmax, &mixture}
                         : Chain{scores, softmax, &mixture};
}

Chain float_norm_chain(const Node& quantize) {
  const Node* norm = produced_by(quantize.input(0), "LayerNormalization");
  if (norm == nullptr) return {};
  const Value* data = norm->input(0);
  const auto is_row = [&](const Value* terms) {
    return terms != nullptr && terms->constant() != nullptr &&
           terms->shape() == Shape{data->shape().back()};
  };
  const int64_t axis = norm->attributes.integer("axis", -1);
  const bool suits = norm->outputs().size() == 1 && quantize.inputs().size() == 2 &&
                     quantize.input(1)->constant() != nullptr && !quantize.attributes.has("axis") &&
                     data->type.count() != 0 && (axis == -1 || axis == data->rank() - 1) &&
                     is_row(norm->input(1)) &&
                     (norm->input(2) == nullptr || is_row(norm->input(2)));
  if (!suits) return {};
  const Node* sum = produced_by(data, "Add");
  const bool takes_sum = sum != nullptr && sum->input(0)->shape() == sum->input(1)->shape() &&
                         std::ranges::count(data->users(), norm->op, &Node::op) == 1;
  return takes_sum ? Chain{sum, norm, &quantize} : Chain{norm, &quantize};
}

struct FusionRule {
  Fusion fusion;
  std::string_view last_operator;
  Chain (*chain_ending_in)(const Node&);  ///< Empty if there is none.
  StepKind kind;
  /// Others may read the first node's result, so the step runs in that one's place.
  bool runs_first = false;
};

constexpr FusionRule kFusionRules[] = {
    {Fusion::kPrologue, kIntConv, prologue_chain, StepKind::kLayer},
    {Fusion::kImage, kQuantize, image_chain, StepKind::kImage},
    {Fusion::kAttention, kIntMatMul, attention_chain, StepKind::kAttention},
    {Fusion::kFloatNorm, kQuantize, float_norm_chain, StepKind::kFloatNorm, true}};

}  // namespace

std::vector<Step> fuse(const Graph& graph, const std::set<Fusion>& fusions) {
  // A fused node has its chain's step if that runs in its place, and else none.
  std::unordered_map<const Node*, std::optional<Step>> fused;
  const auto is_fused = [&](const Node* node) { return fused.contains(node); };
  for (const Node& node : graph.nodes()) {
    for (const FusionRule& rule : kFusionRules) {
      if (node.op != rule.last_operator || !fusions.contains(rule.fusion)) continue;
      const Chain chain = rule.chain_ending_in(node);
      if (chain.empty() || std::ranges::any_of(chain, is_fused)) continue;
      for (const Node* link : chain) fused.try_emplace(link);
      fused[rule.runs_first ? chain.front() : chain.back()] = Step{rule.kind, chain};
    }
  }
  std::vector<Step> steps;
  for (const Node& node : graph.nodes()) {
    const auto step = is_fused(&node) ? fused[&node] : Step{kind_of(node), {&node}};
    if (step) steps.push_back(*step);
  }
  return steps;
}

const Value* attention_mask(const Node& add) {
  for (const size_t position : {1, 0}) {
    const Value* scores = add.input(1 - position);
    const Value* mask = add.input(position);
    if (sole_source(scores, kIntMatMul) != nullptr && scores->dtype() == DType::kF32 &&
        scores->shape() == add.output()->shape() && mask->rank() > 0 &&
        mask->shape().back() == scores->shape().back())
      return mask;
  }
  return nullptr;
}

PrologueOperands prologue_operands(const Node& node) {
  if ((node.op != kIntAffine && node.op != kIntMul) || !OutputFormat::of(node).activation.is_none())
    return {};
  if (node.op == kIntAffine) return {axis_of(node) == 1 ? node.input(0) : nullptr};
  const Dims shape = dims_of(node.output());
  Dims per_channel = shape;
  std::fill(per_channel.begin() + 2, per_channel.end(), 1);
  for (const size_t first : {0, 1}) {
    if (dims_of(node.input(first)) == shape && dims_of(node.input(1 - first)) == per_channel)
      return {node.input(first), node.input(1 - first)};
  }
  return {};
}

}  // namespace quantc::codegen
