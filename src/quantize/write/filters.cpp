#include "quantize/write/filters.h"

#include <cmath>

#include "kernels/generic/quantize.h"
#include "kernels/integer/tile.h"
#include "ops/layer.h"
#include "ops/shape_rules.h"
#include "support/hash.h"

namespace quantc::quantization {
namespace {

constexpr int kLargest7BitWeight = 63;

}  // namespace

WeightLimits WeightLimits::of(const Node& layer, const Scheme& scheme, int int16_run) {
  if (scheme.weight_bits == 7) return {kLargest7BitWeight};
  const Shape& shape = layer.input(1)->shape();
  if (int16_run > 0) {
    const Ints dilations = layer.attributes.get_or("dilations", Ints{1});
    const bool reads_rows = layer.op == "Conv" && dilations.back() == 1;
    return {.int16_run = int16_run,
            .adjacent_taps = static_cast<size_t>(reads_rows ? shape.back() : 1)};
  }
  if (!scheme.runtime.saturates_pairs) return {};
  const int64_t groups = layer.attributes.integer("group", 1);
  const bool is_depthwise = layer.op == "Conv" && groups > 1 && shape[0] == groups && shape[1] == 1;
  if (is_depthwise) return {};  // runtimes multiply these in 16 bits
  const int64_t channels =
      shape[layer_axes(layer).value().weight_inputs] / (layer.op == "ConvTranspose" ? groups : 1);
  // With an odd number, which weights meet in a pair differs between runtimes.
  return channels % 2 == 0 ? WeightLimits{.int16_run = 2} : WeightLimits{kLargest7BitWeight};
}

Filters::Filters(const Tensor& weights, size_t filter_axis, WeightLimits limits,
                 const Scheme& scheme)
    : tensor_(weights),
      values_(weights.values<float>()),
      limits_(limits),
      count_(weights.shape()[filter_axis]),
      depth_(weights.count() / count_),
      taps_(extent_of(weights.shape(), 2, weights.shape().size())),
      inner_(extent_of(weights.shape(), filter_axis + 1, weights.shape().size())),
      scales_(scheme.per_channel ? count_ : 1) {
  const size_t channels = depth_ / taps_;
  for (size_t column = 0; column < depth_; ++column) {
    offsets_.push_back(column / inner_ * inner_ * count_ + column % inner_);
    const size_t tap = column % taps_;
    const size_t along = tap % limits.adjacent_taps;
    runs_.push_back(
        (tap - along) * channels +
        kernels::int16_run_of(along * channels + column / taps_, std::max(limits.int16_run, 1)));
  }
  for (size_t filter = 0; filter < count_; ++filter) {
    float& scale = scales_[filter % scales_.size()];
    scale = std::max(scale, largest_run_sum(filter));
  }
  const auto largest = static_cast<float>(limits.largest);
  for (float& scale : scales_) {
    if (scale == 0) continue;
    // power2 is Relay's rule: the range, not the scale, is rounded up, and it spans 128 steps.
    scale = scheme.power2_weights ? power_of_two_above(scale) / (largest + 1) : scale / largest;
    if (scheme.power_of_2) scale = power_of_two_above(scale);
  }
}

Filters Filters::of(const Node& layer, const Scheme& scheme, const FittedLayers& fitted) {
  const auto fit = fitted.find(layer.output()->name());
  return {*layer.input(1)->constant(), layer_axes(layer).value().weight_outputs,
          WeightLimits::of(layer, scheme, fit != fitted.end() ? fit->second.int16_run : 0), scheme};
}

float Filters::largest_run_sum(size_t filter) const {
  std::vector<float> sums(2 * depth_);
  for (size_t column = 0; column < depth_; ++column) {
    const float weight = at(filter, column);
    sums[2 * runs_[column] + (weight < 0 ? 1 : 0)] += std::abs(weight);
  }
  return std::ranges::max(sums);
}

std::string Filters::fingerprint() const {
  return Fingerprint().add(tensor_.bytes()).add(Tensor::list(scales_).bytes()).hex();
}

WeightBudget::WeightBudget(const Filters& filters)
    : filters_(&filters), spent_(filters.limits_.int16_run > 0 ? 2 * filters.depth() : 0) {}

int WeightBudget::take(size_t column, float steps) {
  const int q = nearest_weight(steps);
  int size = std::min(std::abs(q), filters_->limits_.largest);
  if (!spent_.empty()) {
    uint8_t& spent = spent_[2 * filters_->runs_[column] + (q < 0 ? 1 : 0)];
    size = std::min(size, kernels::kLargestRunSum - spent);
    spent = static_cast<uint8_t>(spent + size);
  }
  return q < 0 ? -size : size;
}

int nearest_weight(float steps) {
  return kernels::round_to_even(std::clamp(steps, -127.0F, 127.0F));
}

}  // namespace quantc::quantization
