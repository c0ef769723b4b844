#include "quantize/rescale/scale_links.h"

#include <cmath>
#include <numeric>

#include "ops/activation.h"
#include "ops/clamp.h"
#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "passes/bind_shapes.h"
#include "passes/constant_math.h"
#include "qdq/patterns.h"
#include "quantize/annotate/integer_forms.h"

namespace quantc::quantization {
namespace {

bool carries_scales(const Node& node, const ChannelAxis& channels) {
  if (node.op == "Relu" || node.op == "LeakyRelu") return true;
  if (qdq::channel_slopes(node, channels.axis.value())) return true;
  const bool pools =
      qdq::is_average_pool(node) || node.op == "MaxPool" || node.op == "GlobalMaxPool";
  return channels.axis == 1 && (pools || qdq::is_interpolation(node));
}

bool is_scalable_norm(const Node& node, const ChannelAxis& channels) {
  return node.op == "LayerNormalization" && node.outputs().size() == 1 &&
         channels.axis ==
             normalize_axis(node.attributes.integer("axis", -1), node.input(0)->rank()) &&
         channels.axis == node.input(0)->rank() - 1 &&
         std::ranges::all_of(std::span(node.inputs()).subspan(1), passes::float_constant);
}

}  // namespace

std::vector<Node*> layers_reading_rows(const Value* value) {
  std::vector<Node*> layers = value->users();
  std::erase_if(layers, [&](const Node* user) {
    return !is_weighted_layer(*user) ||
           std::cmp_not_equal(layer_axes(*user).value().data_channels, value->rank() - 1);
  });
  return layers;
}

ScaleLinks::ScaleLinks(const Graph& graph, const std::vector<Shape>& shapes) : channels_(graph) {
  const Graph bound = passes::bind_shapes(graph, shapes);
  std::map<std::string_view, const Node*> bound_nodes;
  for (const Node& node : bound.nodes()) bound_nodes[node.output()->name()] = &node;
  for (const Port& port : graph.inputs()) fix(port.value);
  for (const Port& port : graph.outputs()) fix(port.value);
  for (const Node& node : graph.nodes()) {
    if (node.op == "Shape") continue;
    const ScaleRole role = link(node, bound_nodes[node.output()->name()]);
    roles_[node.output()->name()] = role;
    entry(node.output(), 0);
    if (role == ScaleRole::kNorm || role == ScaleRole::kActivation) fix(node.input(0));
    if (role != ScaleRole::kNone) continue;
    for (const Value* input : node.inputs()) fix(input);
    for (const Value* output : node.outputs()) fix(output);
  }
  for (const Node& node : graph.nodes()) settle_gate(node);
  for (const Node& node : graph.nodes()) free_branch(node);
  // A parent always comes before its children, so one sweep leads all to their roots.
  for (size_t& parent : parents_) parent = parents_[parent];
}

std::vector<size_t> ScaleLinks::of(const std::string& tensor) const {
  std::vector<size_t> links(channels_.of(tensor).count, kFixed);
  const auto first = first_entries_.find(tensor);
  for (size_t c = 0; first != first_entries_.end() && c < links.size(); ++c)
    links[c] = root(first->second + c);
  return links;
}

std::vector<size_t> ScaleLinks::of_gate(const std::string& tensor) const {
  const auto gate = gates_.find(tensor);
  return gate != gates_.end() ? of(gate->second) : std::vector(channels_.of(tensor).count, kFixed);
}

ScaleRole ScaleLinks::role(const std::string& tensor) const {
  const auto found = roles_.find(tensor);
  return found != roles_.end() ? found->second : ScaleRole::kNone;
}

ScaleRole ScaleLinks::link(const Node& node, const Node* bound) {
  const ChannelAxis channels = channels_.of(node.output());
  if (bound == nullptr || !channels.axis) return ScaleRole::kNone;
  if (is_weighted_layer(node)) {
    if (node.op == "ConvTranspose" && node.attributes.integer("group", 1) > 1)
      return ScaleRole::kNone;
    if (channels_.of(node.input(0)).axis != layer_axes(node).value().data_channels)
      fix(node.input(0));
    return ScaleRole::kLayer;
  }
  if (node.op == "MatMul" && !channels.head_axes.empty()) {
    // Attention mixes each of its values' channels apart from the others.
    fix(node.input(0));
    const bool sums_over_heads =
        std::ranges::count(channels.head_axes, node.output()->rank() - 2) > 0;
    return !sums_over_heads && tie(node.input(1), node.output()) ? ScaleRole::kCarries
                                                                 : ScaleRole::kNone;
  }
  if (carries_scales(node, channels))
    return tie(node.input(0), node.output()) ? ScaleRole::kCarries : ScaleRole::kNone;
  if (is_scalable_norm(node, channels)) return ScaleRole::kNorm;
  // The epilogue has channel scales for the layer's filters only, and its readers may sum along
  // another axis.
  if (qdq::admits_channel_scales(node) && channels_.of(node.input(0)) == channels)
    return ScaleRole::kActivation;
  return qdq::is_arithmetic(node) ? link_arithmetic(node) : link_moved(node, *bound);
}

ScaleRole ScaleLinks::link_arithmetic(const Node& node) {
  const Value* result = node.output();
  const Value* a = node.input(0);
  const Value* b = node.input(1);
  if (const Tensor* constant = passes::float_constant(b)) {
    const ChannelAxis channels = channels_.of(result);
    if (channels_.of(a) != channels || a->rank() != result->rank() ||
        passes::holds_mask(*constant) || !passes::all_finite(*constant))
      return ScaleRole::kNone;
    if (node.op == "Mul" && constant->count() > 1) return ScaleRole::kFactor;
    // A single number must stay one, or its node could no longer be part of a table.
    if (node.op != "Mul" && constant->count() == 1) return ScaleRole::kNone;
    tie(a, result);
    return node.op == "Mul" ? ScaleRole::kCarries : ScaleRole::kAddsConstant;
  }
  if (a->constant() != nullptr) return ScaleRole::kNone;
  if (node.op != "Mul")
    return tie(a, result) && tie(b, result) ? ScaleRole::kCarries : ScaleRole::kNone;
  if (std::ranges::count(a->shape(), 1) > std::ranges::count(b->shape(), 1)) std::swap(a, b);
  if (!tie(a, result)) return ScaleRole::kNone;
  gates_[result->name()] = b->name();
  return ScaleRole::kCarries;
}

/// A gate may have channel scales of its own only if layers alone read the product, and so undo
/// them.
void ScaleLinks::settle_gate(const Node& product) {
  const Value* result = product.output();
  const auto found = gates_.find(result->name());
  if (found == gates_.end()) return;
  const Value* gate = product.input(product.input(0)->name() == found->second ? 0 : 1);
  const auto undoes = [&](const Node* user) {
    return role(user->output()->name()) == ScaleRole::kLayer &&
           channels_.of(result).axis == layer_axes(*user).value().data_channels;
  };
  if (gate->rank() == result->rank() && channels_.of(gate) == channels_.of(result) &&
      !result->is_graph_output() && std::ranges::all_of(result->users(), undoes))
    return;
  fix(gate);
  gates_.erase(found);
}

/// Where a residual or a position code holds a result's channels fixed, its layers get a copy with
/// links of its own.
void ScaleLinks::free_branch(const Node& node) {
  const Value* result = node.output();
  const auto is_fixed = [](size_t link) { return link == kFixed; };
  if ((node.op != "LayerNormalization" && node.op != "Add") || result->is_graph_output() ||
      channels_.of(result).axis != result->rank() - 1 || layers_reading_rows(result).empty() ||
      !std::ranges::all_of(of(result->name()), is_fixed))
    return;
  std::erase_if(gates_, [&](const auto& gate) { return gate.second == result->name(); });
  first_entries_.erase(result->name());
  entry(result, 0);
  roles_[result->name()] = ScaleRole::kBranch;
}

ScaleRole ScaleLinks::link_moved(const Node& node, const Node& bound) {
  const bool is_as_written = bound.op == node.op && !depend_on_data(dims_of(node.output()));
  const auto flows = is_as_written ? channels_.flows(bound) : std::nullopt;
  if (!flows) return ScaleRole::kNone;
  // Channels that meet in one of the result's would have to share a channel scale, which is of no
  // use.
  for (size_t i = 1; i < flows->size(); ++i) {
    if ((*flows)[i].to == (*flows)[i - 1].to) return ScaleRole::kNone;
  }
  for (const ChannelFlow& flow : *flows)
    unite(entry(node.input(flow.input), flow.from), entry(node.output(), flow.to));
  return ScaleRole::kCarries;
}

bool ScaleLinks::tie(const Value* input, const Value* result) {
  const ChannelAxis channels = channels_.of(result);
  if (input->rank() != result->rank() || channels_.of(input) != channels) return false;
  for (size_t c = 0; c < channels.count; ++c) unite(entry(input, c), entry(result, c));
  return true;
}

void ScaleLinks::fix(const Value* value) {
  if (value == nullptr) return;
  for (size_t c = 0; c < channels_.of(value).count; ++c) unite(entry(value, c), kFixed);
}

size_t ScaleLinks::entry(const Value* value, size_t channel) {
  const ChannelAxis channels = channels_.of(value);
  if (!channels.axis) return kFixed;
  const auto [first, is_new] = first_entries_.try_emplace(value->name(), parents_.size());
  for (size_t c = 0; is_new && c < channels.count; ++c) parents_.push_back(parents_.size());
  return first->second + channel;
}

void ScaleLinks::unite(size_t a, size_t b) {
  const size_t lower = std::min(root(a), root(b));
  parents_[root(a)] = parents_[root(b)] = lower;
}

size_t ScaleLinks::root(size_t entry) const {
  while (parents_[entry] != entry) entry = parents_[entry];
  return entry;
}

}  // namespace quantc::quantization
