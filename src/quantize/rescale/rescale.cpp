#include "quantize/rescale/rescale.h"

#include <cmath>

#include "ops/builder.h"
#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "passes/constant_math.h"
#include "quantize/annotate/integer_forms.h"
#include "quantize/rescale/scale_links.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

using ChannelScales = std::vector<float>;

[[noreturn]] void refuse_rescaling(const std::string& tensor) {
  fail_input("the stored rescaling of {} does not suit this model", quote(tensor));
}

/// Shaped to broadcast along `axis` of a tensor of `rank`.
Tensor along_axis(const ChannelScales& channel_scales, size_t axis, int rank) {
  Shape shape(rank - axis, 1);
  shape[0] = std::ssize(channel_scales);
  return Tensor::of(shape, channel_scales);
}

void replace_constant(Graph& graph, Node& node, size_t position, const Tensor& tensor) {
  const Value* old = node.input(position);
  Graph::set_input(node, position,
                   graph.add_constant(old != nullptr ? old->name() : node.name + "/bias", tensor));
}

void apply_to_constant(Graph& graph, Node& node, size_t position, const char* op,
                       const Tensor& operand) {
  if (const Value* input = node.input(position))
    replace_constant(graph, node, position, passes::apply_binary(op, *input->constant(), operand));
}

void undo_data_scales(Graph& graph, Node& layer, const ChannelScales& channel_scales) {
  const Tensor& weights = *layer.input(1)->constant();
  const Shape& shape = weights.shape();
  if (layer.op != "Conv") {
    const size_t axis = layer_axes(layer).value().weight_inputs;
    return apply_to_constant(graph, layer, 1, "Div",
                             along_axis(channel_scales, axis, layer.input(1)->rank()));
  }
  const int64_t groups = layer.attributes.integer("group", 1);
  const Tensor grouped =
      weights.reshaped({groups, shape[0] / groups, shape[1], extent_of(shape, 2, shape.size())});
  replace_constant(
      graph, layer, 1,
      passes::apply_binary("Div", grouped, Tensor::of({groups, 1, shape[1], 1}, channel_scales))
          .reshaped(shape));
}

void undo_scales(Graph& graph, Node& node, ScaleRole role, const ChannelScales& channel_scales,
                 size_t axis) {
  if (role == ScaleRole::kLayer) undo_data_scales(graph, node, channel_scales);
  if (role == ScaleRole::kFactor)
    apply_to_constant(graph, node, 1, "Div",
                      along_axis(channel_scales, axis, node.input(0)->rank()));
}

void give_scales(Graph& graph, Node& node, Node* next, ScaleRole role,
                 const ChannelScales& channel_scales, size_t axis) {
  Value* result = node.output();
  const Tensor broadcast = along_axis(channel_scales, axis, result->rank());
  if (role == ScaleRole::kLayer) {
    const size_t filter_axis = layer_axes(node).value().weight_outputs;
    apply_to_constant(graph, node, 1, "Mul",
                      along_axis(channel_scales, filter_axis, node.input(1)->rank()));
    apply_to_constant(graph, node, 2, "Mul", Tensor::list(channel_scales));
  } else if (role == ScaleRole::kActivation || role == ScaleRole::kBranch) {
    const std::vector<Node*> layers = layers_reading_rows(result);
    const std::vector<Node*> readers = result->users();
    Builder build(graph, next, node.name);
    Value* product = build.add("Mul", {result, build.constant(broadcast, "gains")});
    graph.supersede(result, product);
    Graph::set_input(*product->producer(), 0, result);
    for (Node* reader : readers) {
      if (role != ScaleRole::kBranch || std::ranges::count(layers, reader) > 0) continue;
      for (size_t i = 0; i < reader->inputs().size(); ++i) {
        if (reader->input(i) == product) Graph::set_input(*reader, i, result);
      }
    }
  } else if (role != ScaleRole::kCarries) {
    apply_to_constant(graph, node, 1, "Mul", broadcast);
    apply_to_constant(graph, node, 2, "Mul", broadcast);
  }
}

/// The same bits on every machine, which a library's exp2 need not give.
float channel_scale_of(int steps) {
  static_assert(kScaleStepsPerOctave == 8);
  const double root = std::sqrt(std::sqrt(std::sqrt(2.0)));
  double channel_scale = std::ldexp(1.0, steps >> 3);
  for (int i = 0; i < (steps & 7); ++i) channel_scale *= root;
  return static_cast<float>(channel_scale);
}

std::map<std::string, ChannelScales> spread_scales(const Graph& graph, const ScaleLinks& links,
                                                   const Rescaling& rescaling) {
  std::vector<int8_t> steps(links.count());
  for (const auto& [tensor, own] : rescaling.channel_scales) {
    const std::vector<size_t> linked = links.of(tensor);
    if (linked.size() != own.size()) refuse_rescaling(tensor);
    for (size_t c = 0; c < own.size(); ++c) {
      if (linked[c] == ScaleLinks::kFixed && own[c] != 0) refuse_rescaling(tensor);
      steps[linked[c]] = own[c];
    }
  }
  std::map<std::string, ChannelScales> channel_scales;
  for (const Node& node : graph.nodes()) {
    ChannelScales own;
    const std::vector<size_t> gate = links.of_gate(node.output()->name());
    for (const size_t link : links.of(node.output()->name()))
      own.push_back(channel_scale_of(steps[link] + steps[gate[own.size()]]));
    if (std::ranges::count(own, 1) < std::ssize(own))
      channel_scales[node.output()->name()] = std::move(own);
  }
  return channel_scales;
}

void apply_channel_scales(Graph& graph, const ScaleLinks& links,
                          const std::map<std::string, ChannelScales>& channel_scales) {
  const std::vector<Node*> nodes = graph.node_list();
  for (size_t i = 0; i < nodes.size(); ++i) {
    Node& node = *nodes[i];
    const ScaleRole role = links.role(node.output()->name());
    if (role == ScaleRole::kNone) continue;
    const size_t axis = links.channels().of(node.output()).axis.value();
    if (const auto data = channel_scales.find(node.input(0)->name()); data != channel_scales.end())
      undo_scales(graph, node, role, data->second, axis);
    if (const auto own = channel_scales.find(node.output()->name()); own != channel_scales.end())
      give_scales(graph, node, i + 1 < nodes.size() ? nodes[i + 1] : nullptr, role, own->second,
                  axis);
  }
}

/// Returns the shifted tensor's name.
std::string shift_input(Graph& graph, Node& conv, const InputShift& shift) {
  undo_data_scales(graph, conv, shift.factors);
  const Tensor& weights = *conv.input(1)->constant();
  const Shape& shape = weights.shape();
  std::vector<float> bias = conv.input(2) != nullptr ? conv.input(2)->constant()->as_vector<float>()
                                                     : std::vector<float>(shape[0]);
  const std::vector<double> lost = channel_sums({0, bias.size()}, shape, [&](size_t i) {
    const size_t channel = i / extent_of(shape, 2, shape.size()) % shape[1];
    return double{weights.values<float>()[i]} * shift.addends[channel];
  });
  for (size_t i = 0; i < bias.size(); ++i) bias[i] = static_cast<float>(bias[i] - lost[i]);
  replace_constant(graph, conv, 2, Tensor::list(bias));

  const int rank = conv.input(0)->rank();
  Builder build(graph, &conv, conv.input(0)->name() + "/pixels");
  Value* padded = shift.pads ? pad_first(build, conv) : conv.input(0);
  Value* scaled = build.add("Mul", {padded, build.constant(along_axis(shift.factors, 1, rank))});
  Value* shifted = build.add("Add", {scaled, build.constant(along_axis(shift.addends, 1, rank))});
  Graph::set_input(conv, 0, shifted);
  return shifted->name();
}

/// Returns the scaled tensor's name.
std::string scale_input(Graph& graph, Value* value, size_t axis, const ChannelScales& factors) {
  std::vector<Node*> layers = graph.node_list();
  std::erase_if(layers,
                [&](const Node* node) { return node->input(0) != value || node->op == "Shape"; });
  Builder build(graph, layers.at(0), value->name() + "/scaled");
  Value* scaled =
      build.add("Mul", {value, build.constant(along_axis(factors, axis, value->rank()))});
  for (Node* layer : layers) {
    undo_data_scales(graph, *layer, factors);
    Graph::set_input(*layer, 0, scaled);
  }
  return scaled->name();
}

}  // namespace

const std::string& Rescaled::original_name(const std::string& tensor) const {
  const auto found = original_names.find(tensor);
  return found != original_names.end() ? found->second : tensor;
}

float Rescaled::channel_scale(const std::string& tensor, size_t channel) const {
  const auto found = channel_scales.find(tensor);
  return found != channel_scales.end() ? found->second.at(channel) : 1;
}

Value* pad_first(Builder& build, Node& conv) {
  const Ints pads = conv.attributes.get_or<Ints>("pads", {});
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return conv.input(0);
  conv.attributes.erase("pads");
  const auto ends = pads.begin() + std::ssize(pads) / 2;
  Ints all{0, 0};
  all.insert(all.end(), pads.begin(), ends);
  all.insert(all.end(), {0, 0});
  all.insert(all.end(), ends, pads.end());
  return build.add("Pad", {conv.input(0), build.ints(all)});
}

std::optional<size_t> scalable_axis(const Value* value) {
  std::optional<size_t> axis;
  for (const Node* user : value->users()) {
    if (user->op == "Shape") continue;
    if (!is_weighted_layer(*user) ||
        (user->op == "ConvTranspose" && user->attributes.integer("group", 1) > 1))
      return std::nullopt;
    const size_t own = layer_axes(*user).value().data_channels;
    if (axis.value_or(own) != own) return std::nullopt;
    axis = own;
  }
  return axis;
}

Node* shiftable_reader(const Value* value) {
  Node* conv = nullptr;
  for (Node* user : value->users()) {
    if (user->op != "Shape" && std::exchange(conv, user) != nullptr) return nullptr;
  }
  const bool suits = conv != nullptr && conv->op == "Conv" && is_weighted_layer(*conv) &&
                     conv->attributes.integer("group", 1) == 1 &&
                     conv->attributes.get_or<std::string>("auto_pad", "NOTSET") == "NOTSET";
  return suits ? conv : nullptr;
}

Rescaled rescale(Graph& graph, const std::vector<Shape>& shapes, const Rescaling& rescaling) {
  Rescaled result;
  if (!rescaling.channel_scales.empty()) {
    const ScaleLinks links(graph, shapes);
    result.channel_scales = spread_scales(graph, links, rescaling);
    apply_channel_scales(graph, links, result.channel_scales);
  }
  for (const auto& [tensor, shift] : rescaling.shifts) {
    const auto value = std::ranges::find(graph.values(), tensor, &Value::name);
    Node* conv = value != graph.values().end() ? shiftable_reader(&*value) : nullptr;
    const auto axis = value != graph.values().end() ? scalable_axis(&*value) : std::nullopt;
    if (conv != nullptr && std::ssize(shift.factors) == conv->input(1)->shape()[1]) {
      result.original_names[shift_input(graph, *conv, shift)] = tensor;
    } else if (axis && std::ssize(shift.factors) == value->shape()[*axis] &&
               std::ranges::count(shift.addends, 0) == std::ssize(shift.addends)) {
      const Node* reader = value->users()[0];
      result.original_names[scale_input(graph, reader->input(0), *axis, shift.factors)] = tensor;
    } else {
      refuse_rescaling(tensor);
    }
    result.channel_scales[tensor] = shift.factors;
  }
  graph.remove_unused();
  return result;
}

}  // namespace quantc::quantization
