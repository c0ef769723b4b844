#include "ops/integer.h"

#include "ops/window.h"

namespace quantc::inline ops {

OutputFormat OutputFormat::of(const Node& node) {
  const Attributes& attributes = node.attributes;
  return {dtype_from_onnx(attributes.get<int64_t>("to")),
          static_cast<int>(attributes.get<int64_t>("zero_point")),
          attributes.get<float>("low"),
          attributes.get<float>("high"),
          ActivationFunction::named(attributes.get_or<std::string>("activation", "None"),
                                    attributes.real("alpha", 0), attributes.real("beta", 0)),
          attributes.real("inverse_scale", 1)};
}

void OutputFormat::store_in(Attributes& attributes) const {
  attributes.set("to", info(dtype).onnx_code);
  attributes.set("zero_point", zero_point);
  attributes.set("low", low);
  attributes.set("high", high);
  if (activation.is_none()) return;
  attributes.set("activation", std::string(activation.name()));
  attributes.set("alpha", activation.alpha);
  attributes.set("beta", activation.beta);
  attributes.set("inverse_scale", inverse_scale);
}

IntLayer IntLayer::of(const Node& node) {
  return {node.input(0),
          node.input(1),
          node.input(2),
          node.input(3),
          node.input(4),
          node.input(5),
          node.input(kResidualInput),
          node.input(kScaleInput),
          node.input(kZeroPointInput),
          node.input(kOutputTermsInput),
          static_cast<int>(node.attributes.get<int64_t>("input_zero_point")),
          static_cast<int>(node.attributes.integer("residual_zero_point", 0)),
          node.attributes.real("residual_multiplier", 0),
          OutputFormat::of(node)};
}

Values IntLayer::inputs() const {
  return {data,       weights,  bias,          multipliers,        weight_zero_points,
          float_bias, residual, dynamic_scale, dynamic_zero_point, output_terms};
}

void IntLayer::store_in(Attributes& attributes) const {
  attributes.set("input_zero_point", input_zero_point);
  if (residual != nullptr) {
    attributes.set("residual_zero_point", residual_zero_point);
    attributes.set("residual_multiplier", residual_multiplier);
  }
  output.store_in(attributes);
}

std::vector<int16_t> IntLayer::centred_weights() const {
  std::vector<int16_t> centred = weights->constant()->as_vector<int16_t>();
  if (weight_zero_points == nullptr) return centred;
  const auto zero_points = weight_zero_points->constant()->values<int32_t>();
  const auto filter_size = static_cast<size_t>(depth());
  for (size_t i = 0; i < centred.size(); ++i)
    centred[i] = static_cast<int16_t>(centred[i] - zero_points[i / filter_size]);
  return centred;
}

WindowDims layer_window(const Node& node) {
  if (node.op != kIntDense)
    return node.op == kIntConv ? conv_window(node) : transposed_conv_window(node);
  const Dims dims = dims_of(node.input(0));
  return {product_of(std::span(dims).first(dims.size() - 1)), dims.back()};
}

FilterSums FilterSums::of(std::span<const int16_t> filter) {
  FilterSums sums;
  for (const int weight : filter) {
    sums.positive += std::max(weight, 0);
    sums.negative += std::max(-weight, 0);
  }
  return sums;
}

}  // namespace quantc::inline ops
