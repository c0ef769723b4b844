#include "passes/constant_math.h"
#include "realize/layer_terms.h"

namespace quantc::realize {
namespace {

bool is_one_number(const Value* value, DType dtype) {
  return value != nullptr && value->dtype() == dtype && value->type.count() == 1;
}

Node* only_user_if(const Node* node, std::string_view op) {
  Node* user = node != nullptr ? node->output()->only_user() : nullptr;
  return user != nullptr && user->op == op && user->output()->dtype() == DType::kF32 ? user
                                                                                     : nullptr;
}

/// The sums' scale: a number found at run time, times one stored for each channel.
struct DynamicScale {
  Value* found;
  Tensor stored;
};

std::optional<DynamicScale> split_scale(Value* scale, int rank, size_t channel_axis) {
  if (scale->rank() > rank) return std::nullopt;
  if (const Node* product = produced_by(scale, "Mul")) {
    for (Value* found : product->inputs()) {
      const Tensor* stored = passes::float_constant(other_input(*product, found));
      if (stored != nullptr && is_one_number(found, DType::kF32) &&
          varies_only_along(stored->shape(), rank, channel_axis))
        return DynamicScale{found, *stored};
    }
  }
  if (!is_one_number(scale, DType::kF32)) return std::nullopt;
  return DynamicScale{scale, Tensor::scalar(1.0F)};
}

}  // namespace

/// MatMulInteger or ConvInteger, then Cast to float, then Mul by the scales.
Refusal realize_dynamic_layer(Graph& graph, Node& node) {
  const Value* weights = node.input(1);
  const Value* weight_zero_points = node.input(3);
  const bool is_conv = node.op == "ConvInteger";
  if (weights->constant() == nullptr || (!is_conv && weights->rank() != 2) ||
      (weight_zero_points != nullptr && weight_zero_points->constant() == nullptr))
    return "its weights are not a constant matrix";
  if (node.input(0)->dtype() != DType::kU8 || !is_one_number(node.input(2), DType::kU8))
    return "its data is not uint8 with one zero point";
  const size_t last_axis = node.output()->shape().size() - 1;
  const LayerAxes axes = is_conv ? LayerAxes{1, 1, 1, 0} : LayerAxes{last_axis, last_axis, 0, 1};
  const Node* cast = only_user_if(&node, "Cast");
  Node* scaling = only_user_if(cast, "Mul");
  const auto scale = scaling != nullptr ? split_scale(other_input(*scaling, cast->output()),
                                                      node.output()->rank(), axes.output_channels)
                                        : std::nullopt;
  if (!scale || scaling->output()->shape() != node.output()->shape())
    return "its sums are not cast to float and scaled";

  const int64_t channels = node.output()->shape()[axes.output_channels];
  IntLayer layer;
  layer.data = node.input(0);
  layer.dynamic_scale = scale->found;
  layer.dynamic_zero_point = node.input(2);
  return form_layer(graph, node, axes, *scaling,
                    {*weights->constant(),
                     weight_zero_points != nullptr
                         ? per_channel<int32_t>(*weight_zero_points->constant(), channels)
                         : std::vector<int32_t>(channels),
                     per_channel<double>(scale->stored, channels), std::vector<int32_t>(channels),
                     std::vector<double>(channels)},
                    layer);
}

}  // namespace quantc::realize
