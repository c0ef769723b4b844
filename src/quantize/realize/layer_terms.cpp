#include "quantize/realize/layer_terms.h"

#include <algorithm>

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/window.h"
#include "quantize/patterns.h"

namespace quantc {
namespace {

/// The filters whose sum + bias does not fit int32 for every input there can be.
std::vector<size_t> overflowing_filters(const IntLayer& layer) {
  const IntegerRange codes = range_of_8bit(layer.data->dtype());
  const int64_t above = codes.high - layer.input_zero_point;
  const int64_t below =
      (layer.dynamic_zero_point != nullptr ? codes.high : layer.input_zero_point) - codes.low;
  const std::vector<int16_t> weights = layer.centred_weights();
  const auto bias = layer.bias->constant()->values<int32_t>();
  const auto depth = static_cast<size_t>(layer.depth());
  std::vector<size_t> filters;
  for (size_t filter = 0; filter < bias.size(); ++filter) {
    const FilterSums sums = FilterSums::of(std::span(weights).subspan(filter * depth, depth));
    if (bias[filter] + above * sums.positive + below * sums.negative > INT32_MAX ||
        bias[filter] - below * sums.positive - above * sums.negative < INT32_MIN)
      filters.push_back(filter);
  }
  return filters;
}

/// With the output channel as the first axis.
Tensor filters_first(const Tensor& weights, const LayerAxes& axes, int64_t groups) {
  if (axes.weight_outputs == 0) return weights;
  Shape shape = weights.shape();
  const Tensor grouped = weights.reshaped(
      {groups, shape[0] / groups, shape[1], element_count(std::span(shape).subspan(2))});
  shape[0] = std::exchange(shape[1], shape[0] / groups) * groups;
  return evaluate_once("Transpose", {grouped}, {{"perm", Ints{0, 2, 1, 3}}}).reshaped(shape);
}

std::pair<std::string_view, Attributes> integer_form(const Node& node) {
  if (node.op == "Conv" || node.op == "ConvInteger") return {kIntConv, node.attributes};
  if (node.op != "ConvTranspose") return {kIntDense, {}};
  Attributes attributes{{"group", node.attributes.integer("group", 1)}};
  store_transposed_window(transposed_conv_window(node), attributes);
  return {kIntConvTranspose, attributes};
}

/// Extends `ending` over gains for each channel and the QuantizeLinear after them, if those follow
/// the one activation or clamp after `sum`. Returns the layer's channel tops, or nothing.
std::vector<float> absorb_gains(Ending& ending, const Node& sum, size_t axis, Affine& affine,
                                bool has_residual) {
  Node* product = ending.last->output()->only_user();
  if (product == nullptr || ending.last->input(0) != sum.output() ||
      !takes_channel_gains(*ending.last) || !applies_channel_gains(*product, axis))
    return {};
  Ending rounded = follow_to_end(*product, Absorb::kNoActivation);
  const OutputFormat& before = ending.format;
  const bool clamps = before.activation.is_none();
  if (rounded.format.dtype == DType::kF32 || rounded.last->input(0) != product->output() ||
      (clamps && has_residual))
    return {};
  const auto gains = affine_step(*product).value().constant.as_vector<double>();
  auto tops = rounded.in_steps(gains);
  if (!tops) return {};
  for (size_t i = 0; clamps && i < gains.size(); ++i) {
    affine.factors[i] *= gains[i];
    affine.addends[i] *= gains[i];
    const auto bound = static_cast<float>(gains[i]) * before.high;
    (*tops)[i] = std::min(rounded.format.high, std::rint(bound / rounded.scale));
  }
  if (clamps) {
    rounded.format.low = 0;
  } else {
    rounded.format.activation = before.activation;
    rounded.scale = 1;
  }
  ending = rounded;
  return *tops;
}

}  // namespace

Refusal form_layer(Graph& graph, const Node& node, const LayerAxes& axes, Node& last,
                   LayerTerms terms, IntLayer layer) {
  Builder build(graph, &last, node.name);
  const auto unless_zero = [&](const auto& values, const char* role) {
    return std::ranges::count(values, 0) == std::ssize(values)
               ? nullptr
               : build.constant(Tensor::list(values), role);
  };
  layer.weights = build.constant(
      filters_first(terms.weights, axes, node.attributes.integer("group", 1)), "weights");
  layer.weight_zero_points = unless_zero(terms.weight_zero_points, "weight_zero_points");
  layer.bias = build.constant(Tensor::list(terms.bias), "bias");
  // Other tools give a nearly dead filter a bias that leaves its sums no room. That joins in float.
  if (const auto filters = overflowing_filters(layer); !filters.empty()) {
    for (const size_t i : filters)
      terms.real_bias[i] += std::exchange(terms.bias[i], 0) * terms.sum_scales[i];
    layer.bias = build.constant(Tensor::list(terms.bias), "bias");
    if (!overflowing_filters(layer).empty()) return kSumsOverflow;
  }

  Affine affine{&last, std::move(terms.sum_scales), std::move(terms.real_bias)};
  affine.follow(axes.output_channels);
  const Value* result = affine.last->output();
  Node* add = node.op != "ConvTranspose" ? residual_add_after(result) : nullptr;
  const auto residual = add != nullptr ? codes_behind(other_input(*add, result)) : std::nullopt;
  // A scale found at run time may be infinite, and only a QuantizeLinear of its own defines NaN.
  const bool dynamic = layer.dynamic_scale != nullptr;
  Node& sum = residual ? *add : *affine.last;
  Ending ending = follow_to_end(sum, dynamic ? Absorb::kNoRounding : Absorb::kAll);
  const std::vector<float> tops =
      dynamic ? std::vector<float>()
              : absorb_gains(ending, sum, axes.output_channels, affine, residual.has_value());
  const auto multipliers = ending.in_steps(affine.factors);
  const auto float_bias = ending.in_steps(affine.addends);
  const auto residual_multiplier = ending.in_steps({residual ? residual->grid.scale : 0.0});
  if (!multipliers || !float_bias || !residual_multiplier) return kFarScales;

  layer.multipliers = build.constant(Tensor::list(*multipliers), "multipliers");
  layer.float_bias = unless_zero(*float_bias, "float_bias");
  if (!tops.empty()) layer.channel_tops = build.constant(Tensor::list(tops), "tops");
  if (residual) {
    layer.residual = residual->value;
    layer.residual_zero_point = residual->grid.zero_point;
    layer.residual_multiplier = residual_multiplier->at(0);
  }
  layer.output = ending.format;
  auto [op, attributes] = integer_form(node);
  layer.store_in(attributes);
  replace_with_integer(graph, node, ending, op, layer.inputs(), std::move(attributes));
  return std::nullopt;
}

}  // namespace quantc
