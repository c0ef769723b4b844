#include "quantize/annotate.h"

#include <unordered_set>

#include "ops/clamp.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "passes/constant_math.h"
#include "quantize/keep_float.h"
#include "quantize/patterns.h"
#include "support/text.h"

namespace quantc {
namespace {

class Annotator {
 public:
  Annotator(Graph& graph, const Scheme& scheme)
      : graph_(graph),
        nodes_(graph.node_list()),
        scheme_(scheme),
        kept_(match_keep_float(graph, scheme.keep_float)) {}

  Annotation run() && {
    for (const auto& [node, pattern] : kept_)
      result_.kept_float[node->name] = "--keep-float " + pattern;
    find_layers();
    attach_epilogues();
    extend_through_pools();
    for (const Port& port : graph_.inputs()) add_point(port.value);
    for (Node* node : nodes_) {
      for (Value* output : node->outputs()) add_point(output);
    }
    return std::move(result_);
  }

 private:
  bool may_use(const Node* node) const { return node != nullptr && !kept_.contains(node); }

  void find_layers() {
    for (Node* node : nodes_) {
      size_t depth = 0;
      for (const Value* input : node->inputs()) depth = std::max(depth, depths_[input]);
      const bool is_layer = operator_of(*node).depth != nullptr;
      for (const Value* output : node->outputs()) depths_[output] = depth + (is_layer ? 1 : 0);

      const auto axes = layer_axes(*node);
      if (!axes || !may_use(node) || node->input(0)->constant() != nullptr) continue;
      const auto constants = std::span(node->inputs()).subspan(1);
      if (!std::ranges::all_of(constants, float_constant) || node->input(1)->type.count() == 0)
        continue;
      for (const Value* constant : constants) {
        if (!all_finite(*constant->constant()))
          fail_input("{}: {} holds NaN or infinity; the model is damaged", describe(*node),
                     quote(constant->name()));
      }
      Node* bias_add =
          node->op == "MatMul" ? bias_add_after(node->output(), axes->output_channels) : nullptr;
      if (!may_use(bias_add) || !all_finite(*other_input(*bias_add, node->output())->constant()))
        bias_add = nullptr;
      result_.layers.push_back({node, bias_add});
      readers_[node->input(0)].push_back(node);
    }
  }

  /// Where two layers meet in an Add, the one at the end of the longer path takes it, so that the
  /// order of the operands does not matter. The other's result becomes the 8-bit residual.
  void attach_epilogues() {
    Values results;
    for (const auto& [node, bias_add] : result_.layers)
      results.push_back((bias_add != nullptr ? bias_add : node)->output());
    std::ranges::stable_sort(results, std::greater(),
                             [&](const Value* value) { return depths_[value]; });
    std::unordered_set<const Node*> taken;
    for (Value* result : results) {
      if (Node* add = residual_add_after(result); may_use(add) && taken.insert(add).second) {
        readers_[other_input(*add, result)].push_back(add);
        result = add->output();
      }
      while (may_use(result->only_user()) && clamp_bounds(*result->only_user()))
        result = result->only_user()->output();
      layer_results_.insert(result);
    }
  }

  /// A pool or reshape runs in 8 bits if an integer layer lies before it and another after it.
  void extend_through_pools() {
    std::unordered_set<const Value*> from_layers = layer_results_;
    std::vector<Node*> candidates;
    for (Node* node : nodes_) {
      if (!may_use(node) || !from_layers.contains(node->input(0)) ||
          !(passes_codes_through(*node) || is_average_pool(*node)))
        continue;
      from_layers.insert(node->output());
      candidates.push_back(node);
    }
    std::ranges::reverse(candidates);
    for (Node* node : candidates) {
      if (!readers_.contains(node->output())) continue;
      readers_[node->input(0)].push_back(node);
      if (passes_codes_through(*node)) passing_.insert(node);
    }
  }

  void add_point(Value* value) {
    const bool round_result = !scheme_.float_outputs && layer_results_.contains(value);
    if (!round_result && !readers_.contains(value)) return;
    const std::vector<Node*>& readers = readers_[value];
    const bool passed = passing_.contains(value->producer());
    const bool for_all_readers = round_result || passed;
    const auto passes = [&](const Node* reader) { return passing_.contains(reader); };
    const bool observed =
        !std::ranges::all_of(for_all_readers ? value->users() : readers, passes) ||
        (for_all_readers && value->is_graph_output());
    const size_t group = groups_[value] =
        passed ? groups_.at(value->producer()->input(0)) : result_.points.size();
    result_.points.push_back({value, group, observed, readers, for_all_readers});
  }

  Graph& graph_;
  std::vector<Node*> nodes_;
  const Scheme& scheme_;
  std::unordered_map<const Node*, std::string> kept_;
  Annotation result_;
  std::unordered_map<const Value*, size_t> depths_;  ///< Layers on the longest path from an input.
  std::unordered_map<const Value*, std::vector<Node*>>
      readers_;                                     ///< That want the value in 8 bits.
  std::unordered_set<const Value*> layer_results_;  ///< After the epilogue.
  std::unordered_set<const Node*> passing_;         ///< Nodes that pass codes through.
  std::unordered_map<const Value*, size_t> groups_;
};

}  // namespace

std::vector<std::string> Annotation::observed_names() const {
  std::vector<std::string> names;
  for (const Point& point : points) {
    if (point.observed) names.push_back(point.value->name());
  }
  return names;
}

ValueNotes Annotation::notes() const {
  ValueNotes notes;
  for (const AnnotatedLayer& layer : layers) notes[layer.node->output()] = "int8 weights";
  for (const Point& point : points) {
    std::string& note = notes[point.value];
    note += note.empty() ? "8-bit" : ", 8-bit";
    const Value* first = points[point.group].value;
    if (first != point.value) note += " with the scale of %" + printable(first->name());
  }
  return notes;
}

Annotation annotate(Graph& graph, const Scheme& scheme) { return Annotator(graph, scheme).run(); }

}  // namespace quantc
