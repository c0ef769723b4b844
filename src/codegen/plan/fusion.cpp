#include "codegen/plan/fusion.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/plan/operands.h"
#include "codegen/plan/pointwise.h"
#include "kernels/integer/attention_params.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "passes/constant_math.h"
#include "passes/simplify_rules.h"

namespace quantc::codegen {
namespace {

using Chain = std::vector<const Node*>;

/// The `op` that computes `value` for one reader alone.
const Node* sole_source(const Value* value, std::string_view op) {
  return value->only_user() != nullptr ? produced_by(value, op) : nullptr;
}

/// A BatchNorm or squeeze-excite product, which a 1x1 layer applies as it reads.
Chain prologue_chain(const Node& layer) {
  const auto is_plain = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  const kernels::Window w = layer_window(layer).at();
  const Node* before = layer.input(0)->producer();
  const Value* data = before != nullptr ? prologue_operands(*before).data : nullptr;
  const bool suits = is_plain(w.y) && is_plain(w.x) && layer.attributes.integer("group", 1) == 1 &&
                     data != nullptr && layer.input(0)->only_user() != nullptr &&
                     is_8bit(layer.input(0)->dtype()) && is_8bit(data->dtype());
  return suits ? Chain{before, &layer} : Chain();
}

/// The quantizing of a model's three-plane input for a convolution, perhaps after a Pad.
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

/// A view that keeps the last `axes` as they are.
bool keeps_last_axes(const Node& node, size_t axes) {
  const Dims from = dims_of(node.input(0));
  const Dims to = dims_of(node.output());
  return operator_of(node).is_view && from.size() >= axes && to.size() >= axes &&
         std::ranges::equal(std::span(from).last(axes), std::span(to).last(axes));
}

std::optional<Masking> masking_by(const Node& node) {
  const auto is_scores = [&](const Value* value) {
    const Node* source = value->only_user() != nullptr ? value->producer() : nullptr;
    return source != nullptr && !value->trace.from_shapes && value->dtype() == DType::kF32 &&
           dims_of(value) == dims_of(node.output());
  };
  for (const size_t position : {1, 2}) {
    if (node.op != "Where") break;
    const auto filler = passes::single_number(node.input(position));
    if (filler && is_scores(node.input(3 - position)))
      return Masking{&node, node.input(0), node.input(3 - position), filler, position == 1};
  }
  if (node.op != "Add") return std::nullopt;
  // A mask may be as large as the scores, but is no product.
  const size_t position =
      !is_scores(node.input(0)) || sole_source(node.input(1), kIntMatMul) != nullptr ? 1 : 0;
  if (!is_scores(node.input(position))) return std::nullopt;
  return Masking{&node, node.input(1 - position), node.input(position)};
}

/// Two products, the softmax between them, and perhaps masks.
Chain attention_chain(const Node& mixture) {
  Chain chain{&mixture};
  const Node* softmax = nullptr;
  int masks = 0;
  for (const Value* value = mixture.input(0);
       chain.size() == 1 || chain.back()->op != kIntMatMul;) {
    const Node* node = value->only_user() != nullptr ? value->producer() : nullptr;
    if (node == nullptr || node->inputs().empty()) return {};
    chain.push_back(node);
    value = node->input(0);
    if (node->op == kIntSoftmax && softmax == nullptr) {
      softmax = node;
    } else if (const auto masking = softmax != nullptr ? masking_by(*node) : std::nullopt) {
      value = masking->scores;
      ++masks;
    } else if (node->op != kIntMatMul && !keeps_last_axes(*node, 2)) {
      return {};
    }
  }
  const auto rows_of = [](const Node* product) {
    const Dims dims = dims_of(product->output());
    return product_of(std::span(dims).first(dims.size() - 1));
  };
  if (softmax == nullptr || masks > kernels::kMostMasks ||
      axis_of(*softmax) != last_axis(softmax->output()) ||
      rows_of(chain.back()) != rows_of(&mixture) ||
      !OutputFormat::of(*softmax).activation.is_none())
    return {};
  return {chain.rbegin(), chain.rend()};
}

/// A softmax, with the changes of layout that it would need.
Chain softmax_chain(const Node& softmax) {
  constexpr int64_t kLongest = 1024;  // its scratch memory should stay in the second cache
  const int64_t length = softmax.output()->shape()[axis_of(softmax)];
  const bool suits = length != kUnknown && length <= kLongest && softmax.output()->rank() > 1;
  return suits ? Chain{&softmax} : Chain();
}

/// A float LayerNorm, the rounding after it, and perhaps the residual sum before it.
Chain float_norm_chain(const Node& quantize) {
  const Node* norm = produced_by(quantize.input(0), "LayerNormalization");
  if (norm == nullptr) return {};
  const Value* data = norm->input(0);
  const auto is_row = [&](const Value* terms) {
    return terms != nullptr && terms->constant() != nullptr &&
           terms->shape() == Shape{data->shape().back()};
  };
  const int64_t axis = norm->attributes.integer("axis", -1);
  const bool rounds_rows =
      quantize.attributes.has("axis")
          ? axis_of(quantize) == last_axis(data) &&
                std::ranges::all_of(std::span(quantize.inputs()).subspan(1), is_row)
          : quantize.inputs().size() == 2 && quantize.input(1)->constant() != nullptr;
  const bool suits = norm->outputs().size() == 1 && rounds_rows && data->type.count() != 0 &&
                     (axis == -1 || axis == data->rank() - 1) && is_row(norm->input(1)) &&
                     (norm->input(2) == nullptr || is_row(norm->input(2)));
  if (!suits) return {};
  const Node* view = data->producer();
  const bool is_viewed = view != nullptr && !view->inputs().empty() && keeps_last_axes(*view, 1);
  const Node* sum = is_viewed ? sole_source(view->input(0), "Add") : produced_by(data, "Add");
  const bool takes_sum = sum != nullptr && sum->input(0)->shape() == sum->input(1)->shape() &&
                         std::ranges::count(data->users(), norm->op, &Node::op) == 1;
  return takes_sum ? Chain{sum, norm, &quantize} : Chain{norm, &quantize};
}

struct FusionRule {
  std::string_view last_operator;
  Chain (*chain_ending_in)(const Node&);  ///< Empty if there is none.
  StepKind kind;
  /// Others may read the first node's result, so the step runs in that one's place.
  bool runs_first = false;
};

constexpr FusionRule kFusionRules[] = {{kIntConv, prologue_chain, StepKind::kLayer},
                                       {kQuantize, image_chain, StepKind::kImage},
                                       {kIntMatMul, attention_chain, StepKind::kAttention},
                                       {kQuantize, float_norm_chain, StepKind::kFloatNorm, true},
                                       {kIntSoftmax, softmax_chain, StepKind::kSoftmaxAcross}};

}  // namespace

std::vector<Step> fuse(const Graph& graph) {
  // A fused node has its chain's step if that runs in its place, and else none.
  std::unordered_map<const Node*, std::optional<Step>> fused;
  const auto is_fused = [&](const Node* node) { return fused.contains(node); };
  for (const FusionRule& rule : kFusionRules) {
    for (const Node& node : graph.nodes()) {
      if (node.op != rule.last_operator) continue;
      const Chain chain = rule.chain_ending_in(node);
      if (chain.empty() || std::ranges::any_of(chain, is_fused)) continue;
      for (const Node* link : chain) fused.try_emplace(link);
      fused[rule.runs_first ? chain.front() : chain.back()] = Step{rule.kind, chain};
    }
  }
  for (const Chain& chain : pointwise_chains(graph, is_fused)) {
    for (const Node* link : chain) fused.try_emplace(link);
    fused[chain.back()] = Step{StepKind::kPointwise, chain};
  }
  std::vector<Step> steps;
  for (const Node& node : graph.nodes()) {
    const auto step = is_fused(&node) ? fused[&node] : Step{kind_of(node), {&node}};
    if (step) steps.push_back(*step);
  }
  return steps;
}

std::vector<Masking> maskings_of(const Step& attention) {
  std::vector<Masking> maskings;
  for (const Node* node : attention.nodes) {
    if (const auto masking = masking_by(*node)) maskings.push_back(*masking);
  }
  return maskings;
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
