#include <algorithm>

#include "quantize/calibrate/methods.h"

namespace quantc::quantization {
namespace {

constexpr int kCandidates = 100;

double squared_error(const Histogram& histogram, const qdq::Quantization& qparams) {
  const IntegerRange quantized = quantized_range(qparams.dtype);
  const double low = double{qparams.scale} * (quantized.low - qparams.zero_point);
  const double high = double{qparams.scale} * (quantized.high - qparams.zero_point);
  double sum = 0;
  for (int bin = 0; bin < Histogram::kBins; ++bin) {
    if (histogram.counts[bin] == 0) continue;
    const double value = histogram.centre_of(bin);
    const double error =
        value - std::rint(std::clamp(value, low, high) / qparams.scale) * qparams.scale;
    sum += static_cast<double>(histogram.counts[bin]) * error * error;
  }
  return sum;
}

}  // namespace

ValueRange mse_range(const TensorStatistics& statistics, const Scheme& scheme) {
  const ValueRange full = statistics.extremes;
  ValueRange best = full;
  double least = INFINITY;
  const auto search = [&](auto range_at) {
    for (int step = kCandidates; step > 0; --step) {
      const ValueRange candidate = range_at(static_cast<float>(step) / kCandidates);
      const double error = squared_error(
          statistics.histogram, activation_quantization(candidate, scheme, scheme.is_all_wide));
      if (error < least) {
        least = error;
        best = candidate;
      }
    }
  };
  search([&](float share) { return statistics.clipped_to(share * statistics.magnitude()); });
  if (scheme.activations == DType::kU8 && full.low < 0 && full.high > 0) {
    search([&](float share) { return ValueRange{share * full.low, best.high}; });
    search([&](float share) { return ValueRange{best.low, share * full.high}; });
  }
  return best;
}

}  // namespace quantc::quantization
