#include "quantize/recovery/channel_statistics.h"

#include <numeric>

namespace quantc::quantization {
namespace {

constexpr int kHalfBins = ChannelHistogram::kBins / 2;

/// Calls `body(values, count, stride)` on all of one channel's values.
template <class Body>
void for_channel(std::span<const float> values, size_t run, size_t channels, size_t channel,
                 Body body) {
  if (run == 1) return body(&values[channel], values.size() / channels, channels);
  for (size_t first = channel * run; first < values.size(); first += channels * run)
    body(&values[first], run, 1);
}

std::vector<float> by_channel(const ChannelAxis& axis, const Shape& shape,
                              std::span<const float> values) {
  std::vector<float> sorted(values.size());
  std::vector<size_t> filled(axis.count);
  const size_t room = values.size() / axis.count;
  for_each_channel_run(axis, shape, [&](size_t channel, size_t first, size_t length) {
    for (size_t i = 0; i < length; ++i)
      sorted[channel * room + filled[channel]++] = values[first + i];
  });
  return sorted;
}

void add_channel_extremes(ValueRange& range, const float* values, size_t count, size_t stride) {
  float low = range.low;
  float high = range.high;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (size_t i = 0; i < count; ++i) {
    low = values[i * stride] < low ? values[i * stride] : low;
    high = values[i * stride] > high ? values[i * stride] : high;
  }
  range = {low, high};
}

void add_channel_counts(ChannelHistogram& histogram, const float* values, size_t count,
                        size_t stride) {
  constexpr size_t kChunk = 256;
  constexpr float kLastBin = ChannelHistogram::kBins - 1;
  const float bins_per_unit = kHalfBins / std::max(histogram.limit, 1e-30F);
  std::array<int, kChunk> bins{};
  for (size_t first = 0; first < count; first += kChunk) {
    const size_t size = std::min(kChunk, count - first);
#pragma omp simd
    for (size_t i = 0; i < size; ++i) {
      const float value = values[(first + i) * stride];
      const float position = std::min(value * bins_per_unit + kHalfBins, kLastBin);
      bins[i] = static_cast<int>(value == 0 ? kLastBin + 1 : std::max(position, 0.0F));
    }
    for (size_t i = 0; i < size; ++i) ++histogram.counts[bins[i]];
  }
}

}  // namespace

void ChannelHistogram::widen_to(float magnitude) {
  if (limit == 0) limit = magnitude;
  for (; limit < magnitude; limit *= 2) {
    const auto narrow = counts;
    std::fill_n(counts.begin(), kBins, 0);
    for (int bin = 0; bin < kBins; ++bin) counts[(bin + kHalfBins) / 2] += narrow[bin];
  }
}

double ChannelHistogram::nonzero() const {
  return std::accumulate(counts.begin(), counts.end() - 1, 0.0);
}

float ChannelHistogram::outer_value(int bin) const {
  const auto edge = static_cast<float>(bin - kHalfBins + (bin >= kHalfBins ? 1 : 0));
  return std::clamp(edge / kHalfBins * std::min(limit, 1e38F), extremes.low, extremes.high);
}

void ChannelStatistics::add(const Shape& shape, std::span<const float> values) {
  constexpr size_t kWorthSharing = 1 << 14;
  whole.add_extremes(values);
  if (!is_ordinary() || values.empty()) return;
  std::vector<ChannelHistogram>& channels = halves.at(feeds++ % 2);
  size_t run = axis.run(shape);
  std::vector<float> sorted;
  if (!axis.head_axes.empty()) {
    values = sorted = by_channel(axis, shape, values);
    run = values.size() / axis.count;
  }
  values_per_channel += static_cast<double>(values.size()) / static_cast<double>(axis.count);
#pragma omp parallel for if (values.size() > kWorthSharing)
  for (size_t c = 0; c < axis.count; ++c) {
    ChannelHistogram& channel = channels[c];
    for_channel(values, run, axis.count, c, [&](const float* first, size_t count, size_t stride) {
      add_channel_extremes(channel.extremes, first, count, stride);
      channel.widen_to(std::max(-channel.extremes.low, channel.extremes.high));
      add_channel_counts(channel, first, count, stride);
    });
  }
}

}  // namespace quantc::quantization
