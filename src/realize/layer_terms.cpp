#include "realize/layer_terms.h"

#include <algorithm>

#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/window.h"
#include "qdq/patterns.h"

namespace quantc::realize {
namespace {

/// The filters whose sum + bias does not fit int32 for every input there can be. 16-bit data gives
/// two such sums, one for each byte.
std::vector<size_t> overflowing_filters(const IntLayer& layer) {
  const IntegerRange quantized = quantized_range(layer.data->dtype());
  const bool is_split = is_wide(layer.data->dtype());
  const int64_t above = is_split ? UINT8_MAX : quantized.high - layer.input_zero_point;
  const int64_t below = is_split || layer.dynamic_zero_point != nullptr
                            ? UINT8_MAX
                            : layer.input_zero_point - quantized.low;
  const std::vector<int16_t> weights = layer.centred_weights();
  const auto bias = layer.bias->constant()->values<int32_t>();
  const auto depth = static_cast<size_t>(layer.depth());
  std::vector<size_t> filters;
  for (size_t filter = 0; filter < bias.size(); ++filter) {
    const FilterSums sums = FilterSums::of(std::span(weights).subspan(filter * depth, depth));
    const int64_t reach = std::abs(int64_t{bias[filter]}) / 256 + UINT8_MAX;
    if ((is_split ? reach : bias[filter]) + above * sums.positive + below * sums.negative >
            INT32_MAX ||
        (is_split ? -reach : bias[filter]) - below * sums.positive - above * sums.negative <
            INT32_MIN)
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
  return {kIntConvTranspose, node.attributes};
}

/// Extends `ending` over its channel scales and the QuantizeLinear after them, if there are both.
/// Returns the layer's output terms, or nothing.
std::vector<float> absorb_channel_scales(Ending& ending, Affine& affine) {
  Node* product = ending.channel_scales;
  if (product == nullptr) return {};
  Ending rounded = follow_to_end(*product, qdq::Epilogue());
  if (rounded.format.dtype == DType::kF32) return {};
  const OutputFormat& before = ending.format;
  const bool clamps = before.activation.is_none();
  const auto channel_scales = qdq::affine_step(*product).value().constant.as_vector<double>();
  auto output_terms = rounded.in_steps(channel_scales);
  if (!output_terms) return {};
  for (size_t i = 0; clamps && i < channel_scales.size(); ++i) {
    affine.factors[i] *= channel_scales[i];
    affine.addends[i] *= channel_scales[i];
    const auto bound = static_cast<float>(channel_scales[i]) * before.high;
    (*output_terms)[i] = std::min(rounded.format.high, std::rint(bound / rounded.scale));
  }
  if (clamps) {
    rounded.format.low = 0;
  } else {
    rounded.format.activation = before.activation;
    rounded.scale = 1;
  }
  ending = rounded;
  return *output_terms;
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

  // A scale found at run time may be infinite, and only a QuantizeLinear of its own defines NaN.
  const bool dynamic = layer.dynamic_scale != nullptr;
  Ending ending =
      follow_to_end(last, qdq::Epilogue::of_layer(node, axes.output_channels), !dynamic);
  const std::optional<qdq::QuantizedValue> residual = ending.residual;
  Affine affine{std::move(terms.sum_scales), std::move(terms.real_bias)};
  affine.absorb(ending.affine);
  const std::vector<float> output_terms =
      ending.slopes != nullptr ? qdq::channel_slopes(*ending.slopes, axes.output_channels).value()
      : dynamic                ? std::vector<float>()
                               : absorb_channel_scales(ending, affine);
  const auto multipliers = ending.in_steps(affine.factors);
  const auto float_bias = ending.in_steps(affine.addends);
  const auto residual_multiplier = ending.in_steps({residual ? residual->qparams.scale : 0.0});
  if (!multipliers || !float_bias || !residual_multiplier) return kFarScales;

  layer.multipliers = build.constant(Tensor::list(*multipliers), "multipliers");
  layer.float_bias = unless_zero(*float_bias, "float_bias");
  if (!output_terms.empty())
    layer.output_terms = build.constant(Tensor::list(output_terms), "output_terms");
  if (residual) {
    layer.residual = residual->value;
    layer.residual_zero_point = residual->qparams.zero_point;
    layer.residual_multiplier = residual_multiplier->at(0);
  }
  layer.output = ending.format;
  auto [op, attributes] = integer_form(node);
  layer.store_in(attributes);
  replace_with_integer(graph, node, ending, op, layer.inputs(), std::move(attributes));
  return std::nullopt;
}

}  // namespace quantc::realize
