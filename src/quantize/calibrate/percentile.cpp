#include <numeric>

#include "quantize/calibrate/methods.h"

namespace quantc::quantization {

ValueRange percentile_range(const TensorStatistics& statistics, const Scheme& /*scheme*/) {
  constexpr int64_t kOneIn = 100'000;
  const Histogram& histogram = statistics.histogram;
  const int64_t non_zero =
      std::accumulate(histogram.counts.begin(), histogram.counts.end(), int64_t{0});
  // The threshold is the magnitude at index floor(N * 0.99999), and never that of a zero.
  const int64_t may_clip = std::min((non_zero + histogram.zeros - 1) / kOneIn, non_zero - 1);
  int64_t clipped = 0;
  int half_width = Histogram::kCentre;
  for (; half_width > 0; --half_width) {
    clipped += histogram.counts[Histogram::kCentre - half_width] +
               histogram.counts[Histogram::kCentre + half_width];
    if (clipped > may_clip) break;
  }
  return statistics.clipped_to(histogram.threshold(half_width));
}

}  // namespace quantc::quantization
