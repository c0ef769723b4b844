#include "execute/reference_ops.h"

#include <cmath>

#include "ops/integer.h"
#include "ops/window.h"

namespace quantc {
namespace {

std::vector<int16_t> centred(const Tensor& tensor, int64_t zero_point) {
  std::vector<int16_t> values = tensor.as_vector<int16_t>();
  for (int16_t& value : values) value = static_cast<int16_t>(value - zero_point);
  return values;
}

/// Clamps and, for an 8-bit type, rounds to nearest even and adds the zero point.
Tensor store(const Node& node, std::vector<float> values) {
  const OutputFormat format = OutputFormat::of(node);
  for (float& value : values)
    value = std::clamp(std::isnan(value) ? 0 : value, format.low, format.high);
  if (format.dtype == DType::kF32) return Tensor::of(node.output()->shape(), values);
  Ints codes(values.size());
  std::ranges::transform(values, codes.begin(),
                         [&](float value) { return std::llrint(value) + format.zero_point; });
  return Tensor::from_integers(node.output()->type, codes);
}

/// Sums wrap like this on the way; `realize` has proved that the final one fits int32.
uint32_t dot(const int16_t* a, const int16_t* b, size_t count) {
  uint32_t sum = 0;
  for (size_t i = 0; i < count; ++i) sum += static_cast<uint32_t>(a[i] * b[i]);
  return sum;
}

/// The values under one window, in the order of a filter's weights. Padding is zero.
std::vector<int16_t> patch(const kernels::Window& w, const int16_t* planes, int channels,
                           int pixel) {
  std::vector<int16_t> values;
  values.reserve(static_cast<size_t>(channels) * w.taps());
  for (int channel = 0; channel < channels; ++channel) {
    for (int i = 0; i < w.y.kernel; ++i) {
      for (int j = 0; j < w.x.kernel; ++j) {
        const int y = w.y.source(pixel / w.x.output, i);
        const int x = w.x.source(pixel % w.x.output, j);
        values.push_back(w.y.inside(y) && w.x.inside(x)
                             ? planes[(channel * w.y.input + y) * w.x.input + x]
                             : int16_t{0});
      }
    }
  }
  return values;
}

/// A dense layer is a 1x1 convolution over a batch of single pixels.
Tensor layer(const Node& node, const std::vector<const Tensor*>& inputs) {
  const IntLayer layer = IntLayer::of(node);
  const auto depth = static_cast<size_t>(layer.depth());
  const kernels::Window w =
      node.op == kIntConv
          ? conv_window(node)
          : kernels::Window{static_cast<int>(inputs[0]->count() / depth), layer.depth(), {}, {}};
  const auto groups = static_cast<int>(node.attributes.integer("group", 1));
  const int channels = w.channels / groups;
  const int filters = layer.channels() / groups;
  const std::vector<int16_t> data = centred(*inputs[0], layer.input_zero_point);
  const std::vector<int16_t> weights = layer.centred_weights();
  const std::vector<int16_t> residual = layer.residual != nullptr
                                            ? centred(*inputs.back(), layer.residual_zero_point)
                                            : std::vector<int16_t>();
  const auto bias = layer.bias->constant()->values<int32_t>();
  const auto multipliers = layer.multipliers->constant()->values<float>();

  std::vector<float> results(static_cast<size_t>(node.output()->type.count()));
#pragma omp parallel for collapse(2)
  for (int image_group = 0; image_group < w.batch * groups; ++image_group) {
    for (int pixel = 0; pixel < w.output_pixels(); ++pixel) {
      const std::vector<int16_t> window =
          patch(w, &data[image_group * channels * w.input_pixels()], channels, pixel);
      for (int i = 0; i < filters; ++i) {
        const int filter = image_group % groups * filters + i;
        const int index = (image_group * filters + i) * w.output_pixels() + pixel;
        const auto sum = static_cast<int32_t>(dot(window.data(), &weights[filter * depth], depth) +
                                              bias[filter]);
        float value = static_cast<float>(sum) * multipliers[filter];
        if (layer.float_bias != nullptr)
          value += layer.float_bias->constant()->values<float>()[filter];
        if (layer.residual != nullptr)
          value += static_cast<float>(residual[index]) * layer.residual_multiplier;
        results[index] = value;
      }
    }
  }
  return store(node, std::move(results));
}

Tensor average_pool(const Node& node, const Tensor& input) {
  const kernels::Window w = pool_window(node);
  const Attributes& attributes = node.attributes;
  const bool count_padding = attributes.flag("count_include_pad");
  const double ratio =
      double{attributes.get<float>("input_scale")} / attributes.get<float>("output_scale");
  const std::vector<int16_t> data = centred(input, attributes.get<int64_t>("input_zero_point"));
  std::vector<float> results;
  for (int plane = 0; plane < w.batch * w.channels; ++plane) {
    for (int pixel = 0; pixel < w.output_pixels(); ++pixel) {
      int32_t sum = 0;
      for (const int16_t value : patch(w, &data[plane * w.input_pixels()], 1, pixel)) sum += value;
      const int count = w.y.divisor(pixel / w.x.output, count_padding) *
                        w.x.divisor(pixel % w.x.output, count_padding);
      results.push_back(static_cast<float>(sum) * static_cast<float>(ratio / count));
    }
  }
  return store(node, std::move(results));
}

Tensor quantize(const Node& node, const Tensor& input) {
  const float scale = node.attributes.get<float>("scale");
  std::vector<float> steps = input.as_vector<float>();
  for (float& value : steps) value /= scale;
  return store(node, std::move(steps));
}

}  // namespace

Tensor evaluate_integer(const Node& node, const std::vector<const Tensor*>& inputs) {
  if (node.op == kIntConv || node.op == kIntDense) return layer(node, inputs);
  if (node.op == kIntAveragePool) return average_pool(node, *inputs.at(0));
  if (node.op == kQuantize) return quantize(node, *inputs.at(0));
  fail_internal("{} has no reference", describe(node));
}

}  // namespace quantc
