#include "execute/reference/operators.h"
#include "ops/shape_rules.h"

namespace quantc::reference {

Tensor combine(const Node& node, const Operands& inputs) {
  const Shape& shape = node.output()->shape();
  const auto operand = [&](size_t position) {
    const std::vector<int32_t> quantized =
        centred(*inputs[position], node.attributes.get<Ints>("input_zero_points")[position]);
    const kernels::Strides strides =
        broadcast_strides(as_dims(shape), {as_dims(inputs[position]->shape())})[0].known;
    std::vector<float> values(strides.count());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(quantized[strides.offset(static_cast<int>(i))]);
    return values;
  };
  const auto& m = node.attributes.get<std::vector<float>>("multipliers");
  const bool is_product = node.op == kIntMul;
  std::vector<float> a = operand(0);
  const std::vector<float> b = operand(1);
  for (size_t i = 0; i < a.size(); ++i)
    a[i] = is_product ? a[i] * b[i] * m[0] : a[i] * m[0] + b[i] * m[1];
  return store(node, std::move(a));
}

Tensor affine(const Node& node, const Operands& inputs) {
  const size_t inner = elements_within_axis(node);
  const auto multipliers = inputs[1]->values<float>();
  const auto addends = inputs[2]->values<float>();
  std::vector<float> results;
  for (const int q : from_least(*inputs[0])) {
    const size_t channel = results.size() / inner % multipliers.size();
    results.push_back(static_cast<float>(q) * multipliers[channel] + addends[channel]);
  }
  return store(node, std::move(results));
}

Tensor look_up(const Node& node, const Operands& inputs) {
  const Ints table = inputs[1]->as_vector<int64_t>();
  Ints results;
  for (const int q : from_least(*inputs[0])) results.push_back(table.at(q));
  return Tensor::from_integers(node.output()->type, results);
}

Tensor look_up_pixels(const Node& node, const Operands& inputs) {
  const auto pixels = inputs[0]->values<uint8_t>();
  const auto channels = static_cast<size_t>(inputs[0]->shape().back());
  const size_t inner = elements_within_axis(node);
  const size_t size = info(inputs[1]->dtype()).size;
  std::string results;
  for (size_t i = 0; i < pixels.size(); ++i) {
    const size_t channel = i / inner % channels;
    const size_t pixel = i / inner / channels * inner + i % inner;
    const size_t source = node.attributes.flag("reversed") ? channels - 1 - channel : channel;
    results +=
        inputs[1]->bytes().substr((channel * 256 + pixels[pixel * channels + source]) * size, size);
  }
  return {node.output()->type, results};
}

Tensor quantize(const Node& node, const Operands& inputs) {
  const auto scales = inputs[1]->values<float>();
  const size_t inner = scales.size() > 1 ? elements_within_axis(node) : 1;
  std::vector<float> steps = inputs[0]->as_vector<float>();
  for (size_t i = 0; i < steps.size(); ++i) {
    const size_t entry = i / inner % scales.size();
    if (node.input(2) != nullptr)
      steps[i] = steps[i] * inputs[2]->values<float>()[entry] + inputs[3]->values<float>()[entry];
    steps[i] = std::isnan(steps[i]) ? 0 : steps[i] / scales[entry];
  }
  return store(node, std::move(steps));
}

}  // namespace quantc::reference
