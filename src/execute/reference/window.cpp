#include "ops/window.h"

#include "execute/reference/operators.h"
#include "ops/resize.h"

namespace quantc::reference {

Tensor average_pool(const Node& node, const Operands& inputs) {
  const kernels::Window w = pool_window(node).at();
  const Attributes& attributes = node.attributes;
  const bool count_padding = attributes.flag("count_include_pad");
  const double ratio =
      double{attributes.get<float>("input_scale")} / attributes.get<float>("output_scale");
  const std::vector<int32_t> data =
      centred(*inputs[0], attributes.get<int64_t>("input_zero_point"));
  std::vector<float> results;
  for (int plane = 0; plane < w.batch * w.channels; ++plane) {
    for (int pixel = 0; pixel < w.output_pixels(); ++pixel) {
      const int row = pixel / w.x.output;
      const int column = pixel % w.x.output;
      int64_t sum = 0;
      for (int tap = 0; tap < w.taps(); ++tap) {
        const int y = w.y.source(row, tap / w.x.kernel);
        const int x = w.x.source(column, tap % w.x.kernel);
        if (w.y.inside(y) && w.x.inside(x)) sum += data[(plane * w.y.input + y) * w.x.input + x];
      }
      const int count = w.y.divisor(row, count_padding) * w.x.divisor(column, count_padding);
      results.push_back(static_cast<float>(sum) * static_cast<float>(ratio / count));
    }
  }
  return store(node, std::move(results));
}

Tensor resize(const Node& node, const Operands& inputs) {
  const Shape& shape = inputs[0]->shape();
  const std::vector<int32_t> data =
      centred(*inputs[0], node.attributes.get<int64_t>("input_zero_point"));
  const float multiplier = node.attributes.get<float>("multiplier");
  const Shape& result = node.output()->shape();
  const auto axis = [&](int index, int64_t input, int64_t output) {
    return kernels::ResizeAxis(image_resize_settings(node), index, static_cast<int>(input),
                               static_cast<int>(output));
  };
  const bool has_rows = shape.size() == 4;
  const kernels::ResizeAxis down = axis(0, has_rows ? shape[2] : 1, has_rows ? result[2] : 1);
  const kernels::ResizeAxis across = axis(1, shape.back(), result.back());
  std::vector<float> results;
  for (size_t plane = 0; plane < data.size(); plane += data.size() / (shape[0] * shape[1])) {
    for (int y = 0; y < (has_rows ? result[2] : 1); ++y) {
      const kernels::ResizeAxis::Taps rows = down.at(y);
      for (int x = 0; x < result.back(); ++x) {
        const kernels::ResizeAxis::Taps columns = across.at(x);
        float sum = 0;
        for (int tap = 0; tap < down.taps() * across.taps(); ++tap) {
          const int i = tap / across.taps();
          const int j = tap % across.taps();
          sum += static_cast<float>(
                     data[plane + rows.sources[i] * shape.back() + columns.sources[j]]) *
                 (rows.weights[i] * columns.weights[j]);
        }
        results.push_back(sum * multiplier);
      }
    }
  }
  return store(node, std::move(results));
}

}  // namespace quantc::reference
