#pragma once

#include <cmath>

#include "testing/graphs.h"

namespace quantc::testing {

/// Builds networks whose channels differ in size as trained ones' do, only more so.
class UnevenNet : public Net {
 public:
  /// Multiplies the channels along axis 1, or the last of three, by 1 down to 1 / `spread`.
  Value* spread_out(Value* x, float spread) {
    const int64_t channels = x->rank() == 3 ? x->shape()[2] : x->shape()[1];
    std::vector<float> factors;
    for (int64_t c = 0; c < channels; ++c)
      factors.push_back(
          std::pow(spread, -static_cast<float>(c) / static_cast<float>(channels - 1)));
    return add("Mul",
               {x, floats(x->rank() == 4 ? Shape{channels, 1, 1} : Shape{channels}, factors)});
  }

  /// A depthwise layer that brings such channels back to one size.
  Value* level(Value* x, float spread) {
    return spread_out(conv(x, x->shape()[1], 3, {{"group", x->shape()[1]}}, false), 1 / spread);
  }

  Value* conv(Value* x, int64_t filters, int64_t kernel, Attributes attributes = {},
              bool bias = true) {
    Value* result = Net::conv(x, filters, kernel, std::move(attributes));
    if (!bias) Graph::set_input(*result->producer(), 2, nullptr);
    return result;
  }
};

/// Smooth along the last axis, as images are, so that neighbouring values go together.
inline std::vector<Tensors> smooth_feeds(const Graph& graph, int count, uint64_t first_seed = 100) {
  std::vector<Tensors> feeds;
  for (int i = 0; i < count; ++i) {
    float level = 0;
    for (float& value :
         feeds.emplace_back(random_inputs(graph, first_seed + i))[0].mutable_values<float>())
      value = level = 0.97F * level + 0.2F * value;
  }
  return feeds;
}

}  // namespace quantc::testing
