#include "quantize/write/insert_qdq.h"

#include "ops/builder.h"
#include "ops/clamp.h"
#include "ops/layer.h"
#include "quantize/write/weights.h"

namespace quantc::quantization {
namespace {

/// Relay's arithmetic, which global-scale with s8 reproduces, stops at -127. QuantizeLinear goes
/// on to -128, so a Clip stands in front of it wherever values can be negative.
Value* keep_symmetric(Builder& build, Value* value, float scale) {
  const auto bounds =
      value->producer() != nullptr ? clamp_bounds(*value->producer()) : std::nullopt;
  return bounds && bounds->low >= 0 ? value
                                    : build.add("Clip", {value, build.scalar(-127 * scale)});
}

void round_point(Graph& graph, Node* before, const Point& point, const qdq::Quantization& qparams,
                 bool symmetric_clip) {
  Value* value = point.value;
  const std::vector<Node*> readers = point.for_all_readers ? value->users() : point.readers;
  Builder build(graph, before, value->name());
  Value* scale = build.constant(Tensor::scalar(qparams.scale), "scale");
  Value* zero_point = build.constant(
      Tensor::from_integers({qparams.dtype, {}}, {qparams.zero_point}), "zero_point");
  Value* integers = build.add(
      "QuantizeLinear",
      {symmetric_clip ? keep_symmetric(build, value, qparams.scale) : value, scale, zero_point});
  Value* rounded = build.add("DequantizeLinear", {integers, scale, zero_point});
  for (Node* reader : readers) {
    for (size_t i = 0; i < reader->inputs().size(); ++i) {
      if (reader->input(i) == value) Graph::set_input(*reader, i, rounded);
    }
  }
  for (size_t i = 0; point.for_all_readers && i < graph.outputs().size(); ++i) {
    if (graph.outputs()[i].value == value) graph.set_output(i, rounded);
  }
}

Value* dequantized(Graph& graph, Node& before, std::string_view role, const Tensor& integers,
                   const std::vector<float>& scales, size_t axis, const Ints& zero_points = {}) {
  Builder build(graph, &before, fmt::format("{}/{}", before.name, role));
  const bool per_tensor = scales.size() == 1;
  const Shape shape = per_tensor ? Shape{} : Shape{std::ssize(scales)};
  return build.add(
      "DequantizeLinear",
      {build.constant(integers, "codes"), build.constant(Tensor::of(shape, scales), "scale"),
       build.constant(zero_points.empty()
                          ? Tensor({integers.dtype(), shape})
                          : Tensor::from_integers({integers.dtype(), shape}, zero_points),
                      "zero_point")},
      per_tensor ? Attributes{} : Attributes{{"axis", static_cast<int64_t>(axis)}});
}

/// What was fitted to these very weights and scales, if anything.
const FittedLayer& fit_for(const Node& node, const Filters& filters, size_t channels,
                           const FittedLayers& fitted) {
  static const FittedLayer none;
  const auto found = fitted.find(node.output()->name());
  if (found == fitted.end() || found->second.fingerprint != filters.fingerprint()) return none;
  const FittedLayer& fit = found->second;
  if ((!fit.nudges.empty() && fit.nudges.size() != filters.tensor().count()) ||
      (!fit.bias_shifts.empty() && fit.bias_shifts.size() != channels))
    fail_input("{}: what the calibration cache holds for it is damaged", describe(node));
  return fit;
}

void quantize_layer(Graph& graph, const AnnotatedLayer& layer, float input_scale,
                    const FittedLayers& fitted, const Scheme& scheme) {
  Node& node = *layer.node;
  Filters filters = Filters::of(node, scheme, fitted);
  const LayerAxes axes = layer_axes(node).value();
  const int64_t channels = node.output()->shape()[axes.output_channels];
  const FittedLayer& fit = fit_for(node, filters, channels, fitted);
  // Non-saturating weights are coarser, and worth it only with the rounding that was fitted to
  // them.
  if (fit.fingerprint.empty() && !fitted.empty()) filters = Filters::of(node, scheme);
  Node& bias_reader = layer.bias_add != nullptr ? *layer.bias_add : node;
  const size_t bias_position =
      layer.bias_add == nullptr ? 2 : static_cast<size_t>(bias_reader.input(0) == node.output());
  std::vector<float> bias = bias_reader.op != "MatMul" ? fit.bias_shifts : std::vector<float>();
  if (const Value* own = bias_reader.input(bias_position)) {
    bias.resize(channels);
    std::ranges::transform(bias, per_channel(*own->constant(), channels), bias.begin(),
                           std::plus());
  }
  const auto stored = scheme.stored_weights.find(node.output()->name());
  const QuantizedWeights quantized =
      stored != scheme.stored_weights.end()
          ? with_bias(stored->second, bias, input_scale)
          : quantize_weights(filters, fit.nudges, bias, input_scale, scheme);
  Graph::set_input(node, 1,
                   dequantized(graph, node, "weights", quantized.integers, quantized.scales,
                               axes.weight_outputs, quantized.zero_points));
  if (bias.empty()) return;
  Graph::set_input(
      bias_reader, bias_position,
      scheme.runtime.needs_float_bias || quantized.bias.count() == 0
          ? graph.add_constant(node.name + "/bias", Tensor::list(bias))
          : dequantized(graph, node, "bias", quantized.bias, quantized.bias_scales, 0));
}

/// A scale goes with one axis only, so the directions share each row's.
void quantize_recurrent_layer(Graph& graph, Node& node, const Scheme& scheme) {
  constexpr size_t kRows = 1;
  for (const size_t input : {1, 2}) {
    const WeightLimits limits{.largest = (1 << (scheme.weight_bits - 1)) - 1};
    const QuantizedWeights weights = quantize_weights(
        Filters(*node.input(input)->constant(), kRows, limits, scheme), {}, {}, 1, scheme);
    Graph::set_input(node, input,
                     dequantized(graph, node, input == 1 ? "weights" : "recurrent_weights",
                                 weights.integers, weights.scales, kRows));
  }
}

}  // namespace

std::vector<qdq::Quantization> choose_qparams(const Annotation& annotation, const Ranges& ranges,
                                              const Scheme& scheme) {
  std::vector<ValueRange> covered(annotation.points.size());
  for (const Point& point : annotation.points) {
    if (!point.observed || !scheme.needs_data()) continue;
    covered[point.group] = covered[point.group].joined(ranges.at(point.value->name()));
  }
  std::vector<qdq::Quantization> all_qparams;
  for (const Point& point : annotation.points)
    all_qparams.push_back(activation_quantization(covered[point.group], scheme, point.is_wide));
  return all_qparams;
}

void insert_qdq(Graph& graph, const Annotation& annotation, const Ranges& ranges,
                const FittedLayers& fitted, const Scheme& scheme) {
  const std::vector<qdq::Quantization> all_qparams = choose_qparams(annotation, ranges, scheme);
  std::unordered_map<const Value*, float> scales;
  for (size_t i = 0; i < all_qparams.size(); ++i)
    scales[annotation.points[i].value] = all_qparams[i].scale;
  for (const AnnotatedLayer& layer : annotation.layers)
    quantize_layer(graph, layer, scales.at(layer.node->input(0)), fitted, scheme);
  for (Node* node : annotation.recurrent_layers) quantize_recurrent_layer(graph, *node, scheme);

  std::unordered_map<const Node*, Node*> successor;  // of null: the first node
  const Node* previous = nullptr;
  for (Node* node : graph.node_list()) successor[std::exchange(previous, node)] = node;
  const bool relay_arithmetic = !scheme.needs_data() && scheme.activations == DType::kS8;
  for (size_t i = 0; i < all_qparams.size(); ++i) {
    const Point& point = annotation.points[i];
    round_point(graph, successor[point.value->producer()], point, all_qparams[i],
                relay_arithmetic && !point.passed);
  }
  graph.remove_unused();
}

void keep_activations_float(Graph& qdq, const std::set<std::string>& but) {
  for (const Node* node : qdq.node_list()) {
    if (node->op != "DequantizeLinear") continue;
    const Node* rounding = produced_by(node->input(0), "QuantizeLinear");
    if (rounding != nullptr && !but.contains(rounding->input(0)->name()))
      qdq.replace_uses(node->output(), rounding->input(0));
  }
  qdq.remove_unused();
}

}  // namespace quantc::quantization
