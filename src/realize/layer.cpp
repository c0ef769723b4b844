#include <algorithm>

#include "ops/shape_rules.h"
#include "qdq/patterns.h"
#include "realize/layer_terms.h"

namespace quantc::realize {
namespace {

/// Integers stored behind a DequantizeLinear, with a scale and zero point for each channel.
struct StoredIntegers {
  Tensor quantized;
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
};

/// None unless `value` is dequantized from constants, per tensor or along `axis`.
std::optional<StoredIntegers> stored_behind(const Value* value, size_t axis, int64_t channels) {
  const Node* node = produced_by(value, "DequantizeLinear");
  if (node == nullptr || !qdq::is_stored(value)) return std::nullopt;
  const Tensor& scales = *node->input(1)->constant();
  if (scales.count() != 1 &&
      normalize_axis(node->attributes.integer("axis", 1), value->rank()) != axis)
    return std::nullopt;
  return StoredIntegers{*node->input(0)->constant(), per_channel(scales, channels),
                        node->input(2) != nullptr
                            ? per_channel<int32_t>(*node->input(2)->constant(), channels)
                            : std::vector<int32_t>(channels)};
}

/// Takes `value` as the int32 bias, if it is one at the sums' own scale and the first such.
bool take_integer_bias(LayerTerms& terms, const Value* value) {
  const int64_t channels = std::ssize(terms.sum_scales);
  const auto channel_axis =
      static_cast<size_t>(std::ranges::find(value->shape(), channels) - value->shape().begin());
  const auto stored = stored_behind(value, channel_axis, channels);
  const auto is_zero = [](int32_t number) { return number == 0; };
  // Other tools multiply the two scales in their own ways, so allow for the last bits.
  const auto same_scale = [](double scale, double wanted) {
    return std::abs(scale - wanted) <= 1e-6 * wanted;
  };
  if (!stored || !std::ranges::all_of(terms.bias, is_zero) ||
      !std::ranges::all_of(stored->zero_points, is_zero) ||
      !std::ranges::equal(stored->scales, terms.sum_scales, same_scale))
    return false;
  terms.bias = per_channel<int32_t>(stored->quantized, channels);
  return true;
}

struct LayerData {
  qdq::QuantizedValue quantized;
  std::vector<float> scales;  ///< For each output channel.
};

/// Each filter of a depthwise layer sees one channel, so its data may have a scale for each.
std::optional<LayerData> data_behind(const Node& node, int64_t channels) {
  const Node* dequantize = produced_by(node.input(0), "DequantizeLinear");
  const auto qparams =
      dequantize != nullptr ? qdq::qparams_with_one_zero_point(*dequantize) : std::nullopt;
  if (!qparams) return std::nullopt;
  const Tensor& scales = *dequantize->input(1)->constant();
  const bool is_depthwise =
      node.op == "Conv" && node.input(1)->shape()[1] == 1 && node.input(0)->shape()[1] == channels;
  if (scales.count() > 1 &&
      (!is_depthwise ||
       normalize_axis(dequantize->attributes.integer("axis", 1), node.input(0)->rank()) != 1))
    return std::nullopt;
  return LayerData{{dequantize->input(0), *qparams}, per_channel(scales, channels)};
}

}  // namespace

Refusal realize_layer(Graph& graph, Node& node) {
  const auto axes = layer_axes(node);
  if (node.op == "MatMul" && (!axes || !qdq::is_stored(node.input(1))))
    return realize_product(graph, node);
  if (!axes) return "it transposes its data or scales its terms";
  if (produced_by(node.input(1), "DequantizeLinear") == nullptr)
    return "its weights are not quantized";
  const int64_t channels = node.output()->shape()[axes->output_channels];
  auto weights = stored_behind(node.input(1), axes->weight_outputs, channels);
  if (!weights || !is_8bit(weights->quantized.dtype()))
    return "its weights are not 8-bit constants with a scale per tensor or per output channel";
  const auto data = data_behind(node, channels);
  if (!data) return "its data is not quantized with one scale";

  LayerTerms terms{weights->quantized,
                   std::move(weights->zero_points),
                   {},
                   std::vector<int32_t>(channels),
                   std::vector<double>(channels)};
  for (int64_t i = 0; i < channels; ++i)
    terms.sum_scales.push_back(double{data->scales[i]} * weights->scales[i]);
  if (const Value* bias = node.input(2); bias != nullptr && !take_integer_bias(terms, bias)) {
    const auto real = qdq::stored_tensor(bias);
    if (!real) return "its bias is not constant";
    terms.real_bias = per_channel<double>(*real, channels);
  }
  Node* add = qdq::bias_add_after(node.output(), axes->output_channels);
  const bool adds_bias =
      add != nullptr && take_integer_bias(terms, other_input(*add, node.output()));
  IntLayer layer;
  layer.data = data->quantized.value;
  layer.input_zero_point = data->quantized.qparams.zero_point;
  return form_layer(graph, node, *axes, adds_bias ? *add : node, std::move(terms), layer);
}

}  // namespace quantc::realize
