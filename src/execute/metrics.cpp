#include "execute/metrics.h"

#include <cmath>
#include <numeric>

namespace quantc::execute {

std::vector<size_t> top_classes(std::span<const float> scores, size_t count) {
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](size_t i) {
    return std::pair(std::isnan(scores[i]) ? INFINITY : -scores[i], i);
  };
  const auto end = order.begin() + static_cast<ptrdiff_t>(std::min(count, order.size()));
  std::ranges::partial_sort(order, end, {}, rank);
  order.erase(end, order.end());
  return order;
}

size_t class_count(const TensorType& output) {
  if (output.rank() < 2 || output.count() <= 0) return 0;
  const int64_t classes = output.count() / output.shape[0];
  const bool one_axis = std::ranges::count(std::span(output.shape).subspan(1), classes) == 1;
  return one_axis && classes > 1 ? static_cast<size_t>(classes) : 0;
}

bool beats_chance(size_t hits, size_t tries, double chance) {
  constexpr double kDeviations = 3;
  const auto count = static_cast<double>(tries);
  const double expected = count * chance;
  // A few tries cannot show that much. Halfway to a full score must do then.
  return static_cast<double>(hits) >
         std::min(expected + kDeviations * std::sqrt(expected * (1 - chance)),
                  (expected + count) / 2);
}

std::vector<float> probabilities(std::vector<float> scores) {
  const auto total = [&] { return std::accumulate(scores.begin(), scores.end(), 0.0F); };
  const auto [least, most] = std::ranges::minmax(scores);
  if (least >= 0 && std::abs(total() - 1) < 0.02F) return scores;
  for (float& score : scores) score = std::exp(score - most);
  const float sum = total();
  for (float& score : scores) score /= sum;
  return scores;
}

Comparison compare(const Tensor& actual, const Tensor& expected, double rtol, double atol) {
  const std::vector<double> got = actual.as_vector<double>();
  const std::vector<double> wanted = expected.as_vector<double>();
  Comparison result;
  size_t different = 0;
  const auto count = static_cast<double>(std::max<size_t>(got.size(), 1));
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double difference =
        std::isnan(got[i] - wanted[i]) ? INFINITY : std::abs(got[i] - wanted[i]);
    ++different;
    result.max_difference = std::max(result.max_difference, difference);
    result.mean_difference += difference / count;
    if (std::isinf(difference) || difference > atol + rtol * std::abs(wanted[i]))
      ++result.outside_tolerance;
  }
  result.identical_percent = 100 * (1 - static_cast<double>(different) / count);
  return result;
}

void SignalToNoise::add(std::span<const float> baseline, std::span<const float> result) {
  for (size_t i = 0; i < baseline.size(); ++i) {
    if (!std::isfinite(baseline[i])) continue;
    const double error = double{result[i]} - baseline[i];
    signal_ += double{baseline[i]} * baseline[i];
    noise_ += error * error;
  }
}

SignalToNoise& SignalToNoise::operator+=(const SignalToNoise& other) {
  signal_ += other.signal_;
  noise_ += other.noise_;
  return *this;
}

double SignalToNoise::decibels_of(double signal, double noise) {
  if (!std::isfinite(noise)) return -kLimitDb;
  return noise == 0 ? kLimitDb : std::clamp(10 * std::log10(signal / noise), -kLimitDb, kLimitDb);
}

}  // namespace quantc::execute
