#include "quantize/annotate/annotate.h"

#include <algorithm>

#include "ops/layer.h"
#include "ops/recurrent.h"
#include "ops/shape_rules.h"
#include "passes/constant_math.h"
#include "qdq/patterns.h"
#include "quantize/annotate/integer_forms.h"
#include "quantize/annotate/keep_float.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

/// A small table saves nothing, and in short rows the scales would take the room.
bool reads_a_table(const Node& node) {
  constexpr int64_t kLeastElements = 1 << 16;
  constexpr int64_t kLeastWidth = 16;
  const Tensor* table = node.op == "Gather" ? passes::float_constant(node.input(0)) : nullptr;
  return table != nullptr && table->shape().size() == 2 &&
         node.attributes.integer("axis", 0) == 0 && table->type().count() >= kLeastElements &&
         table->shape()[1] >= kLeastWidth && passes::all_finite(*table) &&
         !passes::holds_mask(*table);
}

class Annotator {
 public:
  Annotator(Graph& graph, const Scheme& scheme, const FloatReasons& reasons)
      : graph_(graph), nodes_(graph.node_list()), scheme_(scheme) {
    for (const Node* node : nodes_) {  // in order, as several may share a name
      // What follows from shapes alone is folded once they are known, so rounding it saves nothing.
      if (node->output()->trace.from_shapes) excluded_.insert(node);
      if (!reasons.contains(node)) continue;
      excluded_.insert(node);
      result_.kept_float.try_emplace(node->name, reasons.at(node));
    }
    forms_ = find_integer_forms(graph, excluded_, scheme);
    for (const Node* add : forms_.stream_adds)
      result_.kept_float[add->name] =
          "it is a residual sum that is normalized, whose few large channels would swamp 8 bits";
  }

  Annotation run() && {
    for (Node* node : nodes_) {
      if (!excluded_.contains(node) && is_weighted_layer(*node)) add_layer(*node);
      if (!excluded_.contains(node) && reads_a_table(*node)) result_.look_ups.push_back(node);
      if (is_recurrent(*node) && forms_.by_node.contains(node)) add_recurrent_layer(*node);
    }
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) request_inputs(**node);
    for (const Port& port : graph_.inputs()) add_point(port.value);
    for (Node* node : nodes_) {
      for (Value* output : node->outputs()) add_point(output);
    }
    for (Point& point : result_.points) point.group = first_of_group(point.group);
    if (scheme_.is_all_wide) result_.widen([](const Point&) { return true; });
    return std::move(result_);
  }

 private:
  static void check_finite(const Node& node, std::span<Value* const> constants) {
    for (const Value* constant : constants) {
      if (!passes::all_finite(*constant->constant()))
        fail_input("{}: {} holds NaN or infinity; the model is damaged", describe(node),
                   quote(constant->name()));
    }
  }

  void add_recurrent_layer(Node& node) {
    check_finite(node, std::span(node.inputs()).subspan(1, 2));
    result_.recurrent_layers.push_back(&node);
  }

  void add_layer(Node& node) {
    check_finite(node, std::span(node.inputs()).subspan(1));
    Node* bias_add =
        node.op == "MatMul"
            ? qdq::bias_add_after(node.output(), layer_axes(node).value().output_channels)
            : nullptr;
    result_.layers.push_back({&node, excluded_.contains(bias_add) ? nullptr : bias_add});
  }

  /// Working backwards: what is no layer runs in 8 bits only if an integer operator reads it.
  void request_inputs(Node& node) {
    const auto found = forms_.by_node.find(&node);
    if (found == forms_.by_node.end()) return;
    const IntegerForm& form = found->second;
    if (!form.always && !readers_.contains(node.output()) && !fused_.contains(node.output()))
      return;
    fused_.insert(form.fused.begin(), form.fused.end());
    for (const Value* input : form.rounded) readers_[input].push_back(&node);
    if (node.op == "Concat" && scheme_.runtime.is_quantc && is_only_rescaled(node)) {
      readers_.erase(node.output());
    } else if (node.op == "Concat" || qdq::only_moves_values(node)) {
      passing_.insert(&node);
    }
  }

  /// A BatchNorm has terms for each channel, so the parts ahead of it can keep their own scales.
  bool is_only_rescaled(const Node& concat) const {
    const Value* joined = concat.output();
    const size_t axis = normalize_axis(concat.attributes.get<int64_t>("axis"), joined->rank());
    const std::vector<Node*>& readers = readers_.at(joined);
    return std::ranges::all_of(
        readers, [&](const Node* reader) { return forms_.by_node.at(reader).affine_axis == axis; });
  }

  void add_point(Value* value) {
    const auto layer = forms_.layer_results.find(value);
    const bool round_result =
        layer != forms_.layer_results.end() &&
        (!scheme_.float_outputs ||
         (scheme_.runtime.rounds_every_convolution && layer->second->op == "Conv"));
    if (!round_result && !readers_.contains(value)) return;
    const std::vector<Node*>& readers = readers_[value];
    const bool passed = passing_.contains(value->producer());
    const bool for_all_readers = round_result || passed;
    const auto passes = [&](const Node* reader) { return passing_.contains(reader); };
    const bool observed =
        !std::ranges::all_of(for_all_readers ? value->users() : readers, passes) ||
        (for_all_readers && value->is_graph_output());
    const size_t index = indices_[value] = result_.points.size();
    result_.points.push_back({value, index, observed, readers, for_all_readers, passed});
    if (forms_.takes_channel_scales.contains(value) && !value->is_graph_output() &&
        (for_all_readers || readers.size() == value->users().size()))
      result_.takes_channel_scales.insert(value);
    if (!for_all_readers && !forms_.by_node.contains(value->producer()) &&
        std::ranges::all_of(readers, [](const Node* reader) { return is_weighted_layer(*reader); }))
      result_.branches.insert(value);
    if (!passed) return;
    for (const Value* input : forms_.by_node.at(value->producer()).rounded) {
      const size_t own = first_of_group(index);
      const size_t other = first_of_group(indices_.at(input));
      result_.points[std::max(own, other)].group = std::min(own, other);
    }
  }

  size_t first_of_group(size_t index) {
    std::vector<Point>& points = result_.points;
    while (points[index].group != index)
      index = points[index].group = points[points[index].group].group;
    return index;
  }

  Graph& graph_;
  std::vector<Node*> nodes_;
  const Scheme& scheme_;
  std::unordered_set<const Node*> excluded_;
  IntegerForms forms_;
  Annotation result_;
  std::unordered_map<const Value*, std::vector<Node*>>
      readers_;                              ///< That want the value in 8 bits.
  std::unordered_set<const Value*> fused_;   ///< Read unrounded by an integer operator.
  std::unordered_set<const Node*> passing_;  ///< Nodes that pass quantized values through.
  std::unordered_map<const Value*, size_t> indices_;
};

}  // namespace

std::vector<std::string> Annotation::observed_names() const {
  std::vector<std::string> names;
  for (const Point& point : points) {
    if (point.observed) names.push_back(point.value->name());
  }
  return names;
}

std::set<size_t> Annotation::narrow_groups() const {
  std::set<size_t> groups;
  for (const Point& point : points) {
    for (const Node* reader : point.readers) {
      if (reader->op == "MatMul" && reader->input(1) == point.value) groups.insert(point.group);
    }
  }
  return groups;
}

void Annotation::widen(const std::function<bool(const Point&)>& wanted) {
  const std::set<size_t> narrow = narrow_groups();
  for (const Point& point : points) {
    if (wanted(point) && !narrow.contains(point.group)) points[point.group].is_wide = true;
  }
  for (Point& point : points) point.is_wide = points[point.group].is_wide;
}

ValueNotes Annotation::notes() const {
  ValueNotes notes;
  for (const AnnotatedLayer& layer : layers) notes[layer.node->output()] = "int8 weights";
  for (const Point& point : points) {
    std::string& note = notes[point.value];
    note += fmt::format("{}{}-bit", note.empty() ? "" : ", ", point.is_wide ? 16 : 8);
    const Value* first = points[point.group].value;
    if (first != point.value) note += " with the scale of %" + printable(first->name());
  }
  return notes;
}

Annotation annotate(Graph& graph, const Scheme& scheme) {
  return annotate_except(graph, scheme, keep_float_reasons(graph, scheme.keep_float));
}

Annotation annotate_except(Graph& graph, const Scheme& scheme, const FloatReasons& reasons) {
  return Annotator(graph, scheme, reasons).run();
}

}  // namespace quantc::quantization
