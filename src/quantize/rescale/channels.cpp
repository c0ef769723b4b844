#include "quantize/rescale/channels.h"

#include <numeric>

#include "ops/layer.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"
#include "qdq/patterns.h"

namespace quantc::quantization {
namespace {

constexpr int64_t kMostChannels = 1 << 16;

/// How many of its first inputs a node only moves.
size_t inputs_moved_by(const Node& node) {
  if (node.outputs().size() != 1 || node.output()->dtype() != DType::kF32) return 0;
  if (node.op == "Concat") return node.inputs().size();
  const bool pools = node.op == "MaxPool" || node.op == "GlobalMaxPool";
  const auto settings = std::span(node.inputs()).subspan(std::min<size_t>(1, node.inputs().size()));
  const bool is_fixed = std::ranges::all_of(settings, [](const Value* input) {
    return input == nullptr || input->constant() != nullptr;
  });
  return qdq::only_moves_values(node) && !pools && is_fixed ? 1 : 0;
}

/// Whatever else works on a tensor knows only one channel axis.
bool keeps_heads(const Node* node) {
  return node->op == "Shape" || (node->op == "MatMul" && node->input(1)->constant() == nullptr) ||
         qdq::only_moves_values(*node);
}

/// The axes ahead of the last that make up `count` channels with it, if any do.
std::vector<size_t> split_of(int64_t count, const Shape& shape) {
  size_t first = shape.size();
  int64_t product = 1;
  while (first > 0 && product < count && shape[first - 1] > 0) product *= shape[--first];
  std::vector<size_t> axes(product == count && count > 1 ? shape.size() - 1 - first : 0);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace

size_t ChannelAxis::head_of(size_t sweep, const Shape& shape) const {
  size_t head = 0;
  for (const size_t own : head_axes)
    head = head * shape[own] + sweep / extent_of(shape, own + 1, axis.value()) % shape[own];
  return head;
}

size_t ChannelAxis::run(const Shape& shape) const {
  return extent_of(shape, axis ? *axis + 1 : 0, shape.size());
}

Channels::Channels(const Graph& graph) {
  const auto add = [&](const Value* value) {
    const auto axis = value->dtype() == DType::kF32 ? find_axis(value) : std::nullopt;
    int64_t count = axis ? value->shape()[*axis] : 0;
    if (count <= 0 || count > kMostChannels) return;
    std::vector<size_t> heads = find_head_axes(value, *axis);
    for (const size_t own : heads) count *= value->shape()[own];
    axes_[value->name()] = {axis, static_cast<size_t>(count), std::move(heads)};
  };
  for (const Port& port : graph.inputs()) add(port.value);
  for (const Node& node : graph.nodes()) std::ranges::for_each(node.outputs(), add);
}

ChannelAxis Channels::of(const std::string& tensor) const {
  const auto found = axes_.find(tensor);
  return found != axes_.end() ? found->second : ChannelAxis();
}

std::optional<size_t> Channels::find_axis(const Value* value) const {
  if (value->rank() == 0) return std::nullopt;
  const size_t last = value->shape().size() - 1;
  const Node* node = value->producer();
  if (const auto axes = node != nullptr ? layer_axes(*node) : std::nullopt)
    return axes->output_channels;
  for (const Node* user : value->users()) {
    const auto axes = user->input(0) == value ? layer_axes(*user) : std::nullopt;
    if (axes) return axes->data_channels;
  }
  if (node == nullptr) return value->rank() == 4 ? 1 : last;
  if (node->op == "LayerNormalization" || node->op == "MatMul") return last;
  for (const Value* input : node->inputs()) {
    const auto axis = input != nullptr ? of(input).axis : std::nullopt;
    if (!axis) continue;
    if (node->op == "Transpose") {
      const Ints order = transpose_order(*node);
      return std::ranges::find(order, *axis) - order.begin();
    }
    const bool keeps_axis = *axis <= last && input->shape()[*axis] == value->shape()[*axis];
    if (operator_of(*node).is_view ? keeps_axis : input->rank() == value->rank()) return axis;
  }
  return last;
}

std::vector<size_t> Channels::find_head_axes(const Value* value, size_t axis) const {
  const Node* node = value->producer();
  if (node == nullptr || !keeps_heads(node) || !std::ranges::all_of(value->users(), keeps_heads))
    return {};
  const Value* input = node->input(node->op == "MatMul" ? 1 : 0);
  const ChannelAxis before = of(input);
  const bool stays_last =
      before.axis == input->rank() - 1 && std::cmp_equal(axis, value->rank() - 1);
  if (!stays_last) return {};
  if (before.head_axes.empty())
    return operator_of(*node).is_view ? split_of(input->shape().back(), value->shape())
                                      : std::vector<size_t>();
  const Ints order = node->op == "Transpose" ? transpose_order(*node) : Ints();
  std::vector<size_t> axes;
  for (const size_t own : before.head_axes) {
    // Taking the values out of a joint projection drops a leading axis.
    const int64_t moved = order.empty() ? static_cast<int64_t>(own) + value->rank() - input->rank()
                                        : std::ranges::find(order, own) - order.begin();
    if (moved < 0) continue;
    if (value->shape()[moved] <= 0 || value->shape()[moved] > input->shape()[own]) return {};
    axes.push_back(moved);
  }
  std::ranges::sort(axes);
  return axes;
}

/// Runs the node on tensors whose elements say which channel they are in.
std::optional<std::vector<ChannelFlow>> Channels::flows(const Node& node) const {
  const size_t moved = inputs_moved_by(node);
  if (moved == 0) return std::nullopt;
  std::vector<ChannelFlow> sources(1);  // 0 is padding
  Tensors labels;
  for (size_t i = 0; i < moved; ++i) {
    const ChannelAxis channels = of(node.input(i));
    const auto values = labels.emplace_back(node.input(i)->type).mutable_values<float>();
    for_each_channel_run(channels, node.input(i)->shape(), [&](size_t c, size_t at, size_t run) {
      std::ranges::fill(values.subspan(at, run), static_cast<float>(sources.size() + c));
    });
    for (size_t c = 0; c < channels.count; ++c) sources.push_back({i, c, 0, 0});
  }
  std::vector<const Tensor*> inputs;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    inputs.push_back(i < moved ? &labels[i] : input != nullptr ? input->constant() : nullptr);
  }
  const Tensor result = evaluate(node, inputs).at(0);
  const auto values = result.values<float>();

  const ChannelAxis channels = of(node.output());
  std::vector<std::vector<std::pair<size_t, size_t>>> stretches(channels.count);  // label, length
  for_each_channel_run(channels, result.shape(), [&](size_t c, size_t at, size_t run) {
    for (const float value : values.subspan(at, run)) {
      const auto label = static_cast<size_t>(value);
      if (stretches[c].empty() || stretches[c].back().first != label)
        stretches[c].emplace_back(label, 0);
      ++stretches[c].back().second;
    }
  });
  std::vector<ChannelFlow> flows;
  for (size_t c = 0; c < channels.count; ++c) {
    std::map<size_t, size_t> counts;
    for (const auto& [label, length] : stretches[c]) counts[label] += length;
    counts.erase(0);
    for (const auto& [label, count] : counts)
      flows.push_back({sources.at(label).input, sources.at(label).from, c, count});
  }
  return flows;
}

}  // namespace quantc::quantization
