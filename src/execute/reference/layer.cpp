#include "execute/reference/operators.h"
#include "ops/matmul.h"

namespace quantc::reference {
namespace {

int64_t dot(const int32_t* a, const int16_t* b, size_t count) {
  // So many products fit 32 bits, in which they vectorize well.
  constexpr size_t kRun = 128;
  int64_t sum = 0;
  for (size_t first = 0; first < count; first += kRun) {
    int32_t part = 0;
    for (size_t i = first; i < std::min(count, first + kRun); ++i) part += a[i] * b[i];
    sum += part;
  }
  return sum;
}

/// The input position that `tap` brings to the output `position`, or -1.
int source_of(const kernels::WindowAxis& axis, int position, int tap, bool transposed) {
  int source = axis.source(position, tap);
  if (transposed) {
    const int spread = position + axis.pad_begin - tap * axis.dilation;
    source = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return axis.inside(source) ? source : -1;
}

/// The values that meet one filter at one pixel, in the order of its weights. Padding is zero.
std::vector<int32_t> patch(const kernels::Window& w, const int32_t* planes, int channels, int pixel,
                           bool transposed) {
  std::vector<int32_t> values(static_cast<size_t>(channels) * w.taps());
  for (int tap = 0; tap < w.taps(); ++tap) {
    const int y = source_of(w.y, pixel / w.x.output, tap / w.x.kernel, transposed);
    const int x = source_of(w.x, pixel % w.x.output, tap % w.x.kernel, transposed);
    for (int channel = 0; y >= 0 && x >= 0 && channel < channels; ++channel)
      values[channel * w.taps() + tap] = planes[(channel * w.y.input + y) * w.x.input + x];
  }
  return values;
}

}  // namespace

Tensor layer(const Node& node, const Operands& inputs) {
  const IntLayer layer = IntLayer::of(node);
  const auto depth = static_cast<size_t>(layer.depth());
  const kernels::Window w = layer_window(node).at();
  const bool transposed = node.op == kIntConvTranspose;
  const auto groups = static_cast<int>(node.attributes.integer("group", 1));
  const int channels = w.channels / groups;
  const int filters = layer.channels() / groups;
  const bool dynamic = layer.dynamic_scale != nullptr;
  const float scale = dynamic ? inputs[IntLayer::kScaleInput]->values<float>()[0] : 1;
  const std::vector<int32_t> data =
      centred(*inputs[0], dynamic ? inputs[IntLayer::kZeroPointInput]->values<uint8_t>()[0]
                                  : layer.input_zero_point);
  const std::vector<int16_t> weights = layer.centred_weights();
  const std::vector<int32_t> residual =
      layer.residual != nullptr
          ? centred(*inputs[IntLayer::kResidualInput], layer.residual_zero_point)
          : std::vector<int32_t>();
  const auto bias = layer.bias->constant()->values<int32_t>();
  const auto multipliers = layer.multipliers->constant()->values<float>();
  std::vector<float> results(static_cast<size_t>(node.output()->type.count()));
#pragma omp parallel for collapse(2)
  for (int image_group = 0; image_group < w.batch * groups; ++image_group) {
    for (int pixel = 0; pixel < w.output_pixels(); ++pixel) {
      const std::vector<int32_t> window =
          patch(w, &data[image_group * channels * w.input_pixels()], channels, pixel, transposed);
      for (int i = 0; i < filters; ++i) {
        const int filter = image_group % groups * filters + i;
        const int index = (image_group * filters + i) * w.output_pixels() + pixel;
        const int64_t sum = dot(window.data(), &weights[filter * depth], depth) + bias[filter];
        float value = static_cast<float>(sum) * (scale * multipliers[filter]);
        if (layer.float_bias != nullptr)
          value += layer.float_bias->constant()->values<float>()[filter];
        if (layer.residual != nullptr)
          value += static_cast<float>(residual[index]) * layer.residual_multiplier;
        results[index] = value;
      }
    }
  }
  if (layer.output_terms == nullptr) return store(node, std::move(results));
  return store(node, std::move(results), layer.output_terms->constant()->values<float>(),
               w.output_pixels());
}

Tensor matmul(const Node& node, const Operands& inputs) {
  const kernels::MatMulParams p = matmul_params(node).known;
  const Ints& zero_points = node.attributes.get<Ints>("input_zero_points");
  const float multiplier = node.attributes.get<float>("multiplier");
  const std::vector<int32_t> left = centred(*inputs[0], zero_points[0]);
  const std::vector<int32_t> right = centred(*inputs[1], zero_points[1]);
  std::vector<float> results;
  for (int matrix = 0; matrix < p.a_batch.count(); ++matrix) {
    const int32_t* a = &left[p.a_batch.offset(matrix)];
    const int32_t* b = &right[p.b_batch.offset(matrix)];
    for (int row = 0; row < p.rows; ++row) {
      std::vector<int64_t> sums(p.columns);
      for (int k = 0; k < p.depth; ++k) {
        for (int j = 0; j < p.columns; ++j)
          sums[j] += int64_t{a[row * p.depth + k]} * b[k * p.columns + j];
      }
      for (const int64_t sum : sums) results.push_back(static_cast<float>(sum) * multiplier);
    }
  }
  return store(node, std::move(results));
}

}  // namespace quantc::reference
