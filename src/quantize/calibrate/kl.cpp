#include <algorithm>
#include <numeric>

#include "quantize/calibrate/methods.h"

// The search of TVM's Relay quantizer, whose choices tests/quantize/kl-golden.json records. Unlike
// there, the window's first bin counts, and sums are in double so that rounding cannot decide.

namespace quantc::quantization {
namespace {

constexpr int kLevels = 255;

/// The share of all values that an empty bin of the rounded distribution is taken to hold, so that
/// the divergence stays finite. A share, not a count: more samples must not move the result.
constexpr double kEmptyBinShare = 1e-10;

/// Sums over any run of bins in constant time.
class RunningSums {
 public:
  struct Sums {
    double count = 0;
    double occupied = 0;
    double count_log_count = 0;
  };

  explicit RunningSums(std::span<const int64_t> counts) : sums_(1) {
    for (const int64_t count : counts) {
      Sums next = sums_.back();
      if (count > 0) {
        const auto value = static_cast<double>(count);
        next = {next.count + value, next.occupied + 1,
                next.count_log_count + value * std::log(value)};
      }
      sums_.push_back(next);
    }
  }

  Sums over(int begin, int end) const {
    const Sums& a = sums_[begin];
    const Sums& b = sums_[end];
    return {b.count - a.count, b.occupied - a.occupied, b.count_log_count - a.count_log_count};
  }

 private:
  std::vector<Sums> sums_;
};

/// P is the window with the clipped tails piled onto its end bins. Q is the window alone, merged
/// into kLevels groups, each spread evenly over its occupied bins. Q is constant within a group, so
/// the sum of P log(P / Q) needs one logarithm per group rather than one per bin.
double divergence(const RunningSums& sums, int half_width) {
  const int begin = Histogram::kCentre - half_width;
  const int end = Histogram::kCentre + half_width + 1;
  const double total = sums.over(0, Histogram::kBins).count;
  const double kept = sums.over(begin, end).count;
  if (kept == 0) return INFINITY;
  const auto x_log_x = [](double x) { return x > 0 ? x * std::log(x) : 0; };
  const double left_tail = sums.over(0, begin).count;
  const double right_tail = total - kept - left_tail;

  double sum = sums.over(begin, end).count_log_count;
  for (const auto& [bin, tail] : {std::pair{begin, left_tail}, {end - 1, right_tail}}) {
    const double own = sums.over(bin, bin + 1).count;
    sum += x_log_x(own + tail) - x_log_x(own);
  }
  const int width = (end - begin) / kLevels;
  for (int group = 0; group < kLevels; ++group) {
    const bool last = group == kLevels - 1;
    const auto merged = sums.over(begin + group * width, last ? end : begin + (group + 1) * width);
    const double mass = merged.count + (group == 0 ? left_tail : 0) + (last ? right_tail : 0);
    if (mass > 0)
      sum -= mass *
             std::log(merged.count > 0 ? merged.count / merged.occupied : kEmptyBinShare * total);
  }
  return sum / total + std::log(kept / total);
}

}  // namespace

int kl_half_width(std::span<const int64_t> counts) {
  constexpr double kTie = 1e-12;
  const RunningSums sums(counts);
  int best = Histogram::kCentre;
  double least = INFINITY;
  for (int half_width = kLevels / 2; half_width <= Histogram::kCentre; ++half_width) {
    const double candidate = divergence(sums, half_width);
    if (candidate < least - kTie) {
      least = candidate;
      best = half_width;
    }
  }
  return best;
}

ValueRange kl_range(const TensorStatistics& statistics, const Scheme& /*scheme*/) {
  return statistics.clipped_to(
      statistics.histogram.threshold(kl_half_width(statistics.histogram.counts)));
}

}  // namespace quantc::quantization
