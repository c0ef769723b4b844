#include "quantize/realize_layer.h"

#include "ops/builder.h"
#include "ops/layer.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "quantize/patterns.h"
#include "quantize/qdq_forms.h"

namespace quantc {
namespace {

/// With multipliers below this, no term of the epilogue overflows, so it never meets a NaN.
constexpr double kLargestMultiplier = 0x1p64;

/// Integers stored behind a DequantizeLinear, with a scale and zero point for each channel.
struct Stored {
  Tensor codes;
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
};

/// None unless `value` is dequantized from constants, per tensor or along `axis`.
std::optional<Stored> stored_behind(const Value* value, size_t axis, int64_t channels) {
  const Node* node = produced_by(value, "DequantizeLinear");
  if (node == nullptr || !std::ranges::all_of(node->inputs(), &Value::constant))
    return std::nullopt;
  const Tensor& scales = *node->input(1)->constant();
  if (scales.count() != 1 &&
      normalize_axis(node->attributes.integer("axis", 1), value->rank()) != axis)
    return std::nullopt;
  Stored stored{*node->input(0)->constant(), per_channel(scales, channels), {0}};
  if (node->input(2) != nullptr)
    stored.zero_points = node->input(2)->constant()->as_vector<int32_t>();
  stored.zero_points.resize(static_cast<size_t>(channels), int32_t{stored.zero_points[0]});
  return stored;
}

struct Bias {
  std::vector<int32_t> codes;
  std::vector<double> real;  ///< Empty unless some part of it is not int32 at the sums' own scale.
};

/// Returns false for a bias that is not constant.
bool add_bias(Bias& bias, const Value* value, const std::vector<double>& sum_scales) {
  const int64_t channels = std::ssize(sum_scales);
  const auto channel_axis =
      static_cast<size_t>(std::ranges::find(value->shape(), channels) - value->shape().begin());
  const auto stored = stored_behind(value, channel_axis, channels);
  if (!stored && value->constant() == nullptr) return false;
  if (!stored) {
    bias.real.resize(sum_scales.size());
    std::ranges::transform(bias.real, per_channel(*value->constant(), channels), bias.real.begin(),
                           std::plus());
    return true;
  }
  std::vector<int32_t> codes = stored->codes.as_vector<int32_t>();
  codes.resize(sum_scales.size(), int32_t{codes[0]});
  const auto is_zero = [](int32_t number) { return number == 0; };
  // Other tools multiply the two scales in their own ways, so allow for the last bits.
  const auto same_scale = [](double scale, double wanted) {
    return std::abs(scale - wanted) <= 1e-6 * wanted;
  };
  if (std::ranges::all_of(bias.codes, is_zero) &&
      std::ranges::all_of(stored->zero_points, is_zero) &&
      std::ranges::equal(stored->scales, sum_scales, same_scale)) {
    bias.codes = std::move(codes);
    return true;
  }
  bias.real.resize(sum_scales.size());
  for (size_t i = 0; i < codes.size(); ++i)
    bias.real[i] += (static_cast<double>(codes[i]) - stored->zero_points[i]) * stored->scales[i];
  return true;
}

/// Whether sum + bias fits int32 for every input there can be.
bool sums_fit(const IntLayer& layer) {
  const IntegerRange codes = range_of_8bit(layer.data->dtype());
  const int64_t above = codes.high - layer.input_zero_point;
  const int64_t below = layer.input_zero_point - codes.low;
  const std::vector<int16_t> weights = layer.centred_weights();
  const auto bias = layer.bias->constant()->values<int32_t>();
  const auto depth = static_cast<size_t>(layer.depth());
  for (size_t filter = 0; filter < bias.size(); ++filter) {
    const FilterSums sums = FilterSums::of(std::span(weights).subspan(filter * depth, depth));
    if (bias[filter] + above * sums.positive + below * sums.negative > INT32_MAX) return false;
    if (bias[filter] - below * sums.positive - above * sums.negative < INT32_MIN) return false;
  }
  return true;
}

/// `values` in steps of the output; none if one is out of bounds.
std::optional<Tensor> in_output_steps(const std::vector<double>& values, float output_scale) {
  std::vector<float> steps;
  for (const double value : values) {
    if (!(std::abs(value / output_scale) < kLargestMultiplier)) return std::nullopt;
    steps.push_back(static_cast<float>(value / output_scale));
  }
  return Tensor::list(steps);
}

/// With the output channel as the first axis.
Value* filters_first(Builder& build, const Tensor& codes, size_t channel_axis) {
  Value* weights = build.constant(codes, "weights");
  if (channel_axis == 0) return weights;
  return build.constant(evaluate(*build.add("Transpose", {weights})->producer(), {&codes}).at(0),
                        "weights");
}

}  // namespace

void replace_with_integer(Graph& graph, const Node& origin, Node& last, std::string_view op,
                          const Values& inputs, Attributes attributes) {
  graph.supersede(
      last.output(),
      Builder(graph, &last, origin.name).add(std::string(op), inputs, std::move(attributes)));
  for (Node* node = &last; node != nullptr;) {
    const Values read = node->inputs();
    Graph::detach(*node);
    const auto unused = std::ranges::find_if(read, [](const Value* input) {
      return input != nullptr && !input->is_used() && input->producer() != nullptr &&
             input->producer()->op != "DequantizeLinear";
    });
    node = unused != read.end() && node != &origin ? (*unused)->producer() : nullptr;
  }
}

std::optional<std::string> realize_layer(Graph& graph, Node& node) {
  const auto axes = layer_axes(node);
  if (!axes)
    return node.op == "Gemm" ? "it transposes its data or scales its terms"
                             : "its second factor is not a matrix of weights";
  if (node.input(1)->type.count() == 0 || node.output()->type.count() == 0) return "it is empty";
  if (produced_by(node.input(1), "DequantizeLinear") == nullptr)
    return "its weights are not quantized";
  const int64_t channels = node.input(1)->shape()[axes->weight_outputs];
  const auto weights = stored_behind(node.input(1), axes->weight_outputs, channels);
  if (!weights || !is_8bit(weights->codes.dtype()))
    return "its weights are not 8-bit constants with a scale per tensor or per output channel";
  const auto data = codes_behind(node.input(0));
  if (!data) return "its data is not quantized with one scale";

  std::vector<double> sum_scales;
  for (const float scale : weights->scales) sum_scales.push_back(double{data->grid.scale} * scale);
  Bias bias{std::vector<int32_t>(sum_scales.size()), {}};
  if (node.input(2) != nullptr && !add_bias(bias, node.input(2), sum_scales))
    return "its bias is not constant";
  Node* last = &node;
  if (Node* add = bias_add_after(node.output(), axes->output_channels);
      add != nullptr && add_bias(bias, other_input(*add, node.output()), sum_scales))
    last = add;
  Node* residual_add = residual_add_after(last->output());
  const auto residual = residual_add != nullptr
                            ? codes_behind(other_input(*residual_add, last->output()))
                            : std::nullopt;
  if (residual) last = residual_add;
  const Ending ending = follow_to_end(last->output());

  const auto multipliers = in_output_steps(sum_scales, ending.scale);
  const auto float_bias = in_output_steps(bias.real, ending.scale);
  const auto residual_multiplier =
      in_output_steps({residual ? residual->grid.scale : 0.0}, ending.scale);
  if (!multipliers || !float_bias || !residual_multiplier) return "its scales are too far apart";

  Builder build(graph, node);
  IntLayer layer;
  layer.data = data->value;
  layer.input_zero_point = data->grid.zero_point;
  layer.weights = filters_first(build, weights->codes, axes->weight_outputs);
  layer.bias = build.constant(Tensor::list(bias.codes), "bias");
  layer.multipliers = build.constant(*multipliers, "multipliers");
  if (std::ranges::count(weights->zero_points, 0) != channels)
    layer.weight_zero_points =
        build.constant(Tensor::list(weights->zero_points), "weight_zero_points");
  if (!bias.real.empty()) layer.float_bias = build.constant(*float_bias, "float_bias");
  if (residual) {
    layer.residual = residual->value;
    layer.residual_zero_point = residual->grid.zero_point;
    layer.residual_multiplier = residual_multiplier->values<float>()[0];
  }
  layer.output = ending.format;
  if (!sums_fit(layer)) return "its sums could overflow 32 bits";

  const bool is_conv = node.op == "Conv";
  Attributes attributes = is_conv ? node.attributes : Attributes{};
  layer.store_in(attributes);
  replace_with_integer(graph, node, ending.last != nullptr ? *ending.last : *last,
                       is_conv ? kIntConv : kIntDense, layer.inputs(), std::move(attributes));
  return std::nullopt;
}

}  // namespace quantc
