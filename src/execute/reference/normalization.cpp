#include <algorithm>

#include "execute/reference/operators.h"

namespace quantc::reference {

Tensor softmax(const Node& node, const Operands& inputs) {
  const Shape& shape = inputs[0]->shape();
  const auto axis = static_cast<size_t>(node.attributes.get<int64_t>("axis"));
  const auto inner = elements_within_axis(node);
  const size_t span = inner * shape[axis];
  const double output_scale = node.attributes.get<float>("output_scale");
  std::vector<float> values = inputs[0]->as_vector<float>();
  if (holds_codes(inputs[0]->dtype())) {
    const float scale = node.attributes.get<float>("input_scale");
    std::ranges::transform(from_least(*inputs[0]), values.begin(),
                           [=](int q) { return static_cast<float>(q) * scale; });
  }
  for (size_t index = 0; index < values.size() / shape[axis]; ++index) {
    float* line = &values[index / inner * span + index % inner];
    float peak = -INFINITY;
    for (size_t i = 0; i < span; i += inner) peak = std::max(peak, line[i]);
    int64_t sum = 0;
    for (size_t i = 0; i < span; i += inner) {
      const float distance = line[i] - peak;
      line[i] = distance > -kernels::kExpLimit
                    ? two_to(distance * kernels::kLog2E) * kernels::kSoftmaxUnit
                    : 0;
      sum += static_cast<int64_t>(line[i]);
    }
    const auto factor =
        static_cast<float>(1 / (static_cast<double>(std::max<int64_t>(sum, 1)) * output_scale));
    for (size_t i = 0; i < span; i += inner) line[i] *= factor;
  }
  return store(node, std::move(values));
}

Tensor layer_norm(const Node& node, const Operands& inputs) {
  const std::vector<int32_t> quantized = from_least(*inputs[0]);
  const auto multipliers = inputs[1]->values<float>();
  const auto addends = inputs[2]->values<float>();
  const double scale = node.attributes.get<float>("input_scale");
  const double epsilon = node.attributes.get<float>("epsilon");
  const int64_t count = std::ssize(multipliers);
  std::vector<float> results;
  for (size_t first = 0; first < quantized.size(); first += count) {
    const auto row = std::span(quantized).subspan(first, count);
    int64_t sum = 0;
    int64_t squares = 0;
    for (const int64_t q : row) {
      sum += q;
      squares += q * q;
    }
    const double variance =
        static_cast<double>(count * squares - sum * sum) / static_cast<double>(count * count);
    const auto mean = static_cast<float>(static_cast<double>(sum) / static_cast<double>(count));
    const auto factor = static_cast<float>(scale / std::sqrt(variance * scale * scale + epsilon));
    for (size_t i = 0; i < row.size(); ++i)
      results.push_back((static_cast<float>(row[i]) - mean) * factor * multipliers[i] + addends[i]);
  }
  return store(node, std::move(results));
}

}  // namespace quantc::reference
