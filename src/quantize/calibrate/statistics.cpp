#include "quantize/calibrate/statistics.h"

#include <algorithm>
#include <array>
#include <limits>

#include "passes/constant_math.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

constexpr size_t kWorthThreads = 1 << 16;

bool is_finite(float value) { return std::abs(value) <= std::numeric_limits<float>::max(); }

}  // namespace

void TensorStatistics::add_extremes(std::span<const float> values) {
  float low = extremes.low;
  float high = extremes.high;
  float deep_low = deep.low;
  float deep_high = deep.high;
  int skipped = 0;
  const float* data = values.data();
#pragma omp parallel for simd reduction(min : low, deep_low) reduction(max : high, deep_high) reduction(+ : skipped) if (parallel : values.size() > kWorthThreads)
  for (size_t i = 0; i < values.size(); ++i) {
    const bool finite = is_finite(data[i]);
    const float value = finite ? data[i] : 0.0F;
    skipped += finite ? 0 : 1;
    const float ordinary = value > passes::kHighestSentinel ? value : 0.0F;
    const float if_deep = value > passes::kHighestSentinel ? -INFINITY : value;
    deep_low = value < deep_low ? value : deep_low;
    deep_high = if_deep > deep_high ? if_deep : deep_high;
    low = ordinary < low ? ordinary : low;
    high = value > high ? value : high;
  }
  extremes = {low, high};
  deep = {deep_low, deep_high};
  non_finite += skipped;
}

bool TensorStatistics::settle() {
  constexpr float kGap = 10;
  constexpr float kSpread = 1.25F;
  const bool any_deep = deep.low <= deep.high;
  const bool sentinels =
      any_deep && -deep.high > kGap * magnitude() && deep.low >= kSpread * deep.high;
  if (any_deep && !sentinels) extremes.low = deep.low;
  histogram.limit = magnitude();
  histogram.floor = sentinels ? deep.high : -INFINITY;
  return sentinels;
}

void settle_and_warn(const std::string& name, TensorStatistics& statistics) {
  if (statistics.settle())
    log_warning("the tensor {} held a mask's {:g}, which is left out of its range", quote(name),
                statistics.deep.low);
  if (statistics.non_finite > 0)
    log_warning("the tensor {} held {} that were NaN or infinite; they were ignored", quote(name),
                counted(statistics.non_finite, "value"));
  if (statistics.magnitude() == 0)
    log_warning("the tensor {} was zero on all the calibration data", quote(name));
}

void Histogram::add(std::span<const float> values) {
  constexpr int kZero = kBins;
  constexpr int kSkipped = kBins + 1;
  constexpr size_t kChunk = 1024;
  // Neighbours often share a bin; counting them apart keeps one increment from waiting on the last.
  constexpr size_t kCopies = 4;
  counts.resize(kBins);
  const float lowest = floor;
  const float bins_per_unit = kBins / 2.0F / std::max(limit, 1e-30F);
#pragma omp parallel if (values.size() > kWorthThreads)
  {
    std::vector<std::array<int32_t, kCopies>> local(kBins + 2);
    std::array<int, kChunk> bins{};
#pragma omp for nowait
    for (size_t first = 0; first < values.size(); first += kChunk) {
      const size_t size = std::min(kChunk, values.size() - first);
      const float* chunk = &values[first];
      // Free of branches: whether a value is zero after a ReLU cannot be predicted.
#pragma omp simd
      for (size_t i = 0; i < size; ++i) {
        float position = chunk[i] * bins_per_unit + kBins / 2.0F;
        position = position > 0 ? position : 0;
        position = position < kBins - 1 ? position : kBins - 1;
        position = chunk[i] == 0 ? kZero : position;
        position = chunk[i] > lowest ? position : kSkipped;
        bins[i] = static_cast<int>(is_finite(chunk[i]) ? position : kSkipped);
      }
      for (size_t i = 0; i < size; ++i) ++local[bins[i]][i % kCopies];
    }
#pragma omp critical
    for (int bin = 0; bin <= kZero; ++bin) {
      for (const int32_t count : local[bin]) (bin == kZero ? zeros : counts[bin]) += count;
    }
  }
}

}  // namespace quantc::quantization
