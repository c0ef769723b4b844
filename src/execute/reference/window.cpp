#include "ops/window.h"

#include "execute/reference/operators.h"

namespace quantc::reference {

Tensor average_pool(const Node& node, const Operands& inputs) {
  const kernels::Window w = pool_window(node);
  const Attributes& attributes = node.attributes;
  const bool count_padding = attributes.flag("count_include_pad");
  const double ratio =
      double{attributes.get<float>("input_scale")} / attributes.get<float>("output_scale");
  const std::vector<int16_t> data =
      centred(*inputs[0], attributes.get<int64_t>("input_zero_point"));
  std::vector<float> results;
  for (int plane = 0; plane < w.batch * w.channels; ++plane) {
    for (int pixel = 0; pixel < w.output_pixels(); ++pixel) {
      const int row = pixel / w.x.output;
      const int column = pixel % w.x.output;
      int32_t sum = 0;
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
  const std::vector<int16_t> data =
      centred(*inputs[0], node.attributes.get<int64_t>("input_zero_point"));
  const float multiplier = node.attributes.get<float>("multiplier");
  const auto rows = inputs[1]->values<int32_t>();
  const auto columns = inputs[2]->values<int32_t>();
  const auto row_weights = inputs[3]->values<float>();
  const auto column_weights = inputs[4]->values<float>();
  const auto row_taps = static_cast<size_t>(inputs[1]->shape()[1]);
  const auto column_taps = static_cast<size_t>(inputs[2]->shape()[1]);
  std::vector<float> results;
  for (size_t plane = 0; plane < data.size(); plane += data.size() / (shape[0] * shape[1])) {
    for (size_t y = 0; y < rows.size(); y += row_taps) {
      for (size_t x = 0; x < columns.size(); x += column_taps) {
        float sum = 0;
        for (size_t tap = 0; tap < row_taps * column_taps; ++tap) {
          const size_t i = y + tap / column_taps;
          const size_t j = x + tap % column_taps;
          sum += static_cast<float>(data[plane + rows[i] * shape.back() + columns[j]]) *
                 (row_weights[i] * column_weights[j]);
        }
        results.push_back(sum * multiplier);
      }
    }
  }
  return store(node, std::move(results));
}

}  // namespace quantc::reference
