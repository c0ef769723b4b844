#include "quantize/recovery/channel_ranges.h"

namespace quantc::quantization {
namespace {

struct Margin {
  float factor;
  float least_share;  ///< Of the whole tensor's range, which no channel's passes.

  ValueRange around(ValueRange own, ValueRange whole) const {
    return {std::clamp(own.low * factor, whole.low, whole.low * least_share),
            std::clamp(own.high * factor, whole.high * least_share, whole.high)};
  }
};

/// Of rounding and clipping one channel's values to `range`.
double expected_error(const ChannelHistogram& values, ValueRange range) {
  /// Clipping errs one way and on the values that matter most.
  constexpr double kClippingCost = 6;
  double error = values.nonzero() * std::pow((double{range.high} - range.low) / 255, 2) / 12;
  const bool clips = values.extremes.low < range.low || values.extremes.high > range.high;
  for (int bin = 0; clips && bin < ChannelHistogram::kBins; ++bin) {
    if (values.counts.at(bin) == 0) continue;
    const float value = values.outer_value(bin);
    const double lost = value - std::clamp(value, range.low, range.high);
    error += kClippingCost * values.counts.at(bin) * lost * lost;
  }
  return error;
}

}  // namespace

std::vector<ValueRange> cautious_channel_ranges(const ChannelStatistics& tensor,
                                                const std::vector<double>& sensitivities) {
  const ValueRange whole = tensor.whole.extremes;
  Margin best{1, 1};
  double least = INFINITY;
  for (const float share : {1.0F, 0.5F, 0.25F, 0.125F, 0.0625F, 0.02F, 0.005F}) {
    for (const float factor : {4.0F, 3.0F, 2.0F, 1.5F, 1.2F}) {
      const Margin margin{factor, share};
      double error = 0;
      for (size_t c = 0; c < tensor.axis.count; ++c) {
        const ChannelHistogram& even = tensor.halves[0][c];
        const ChannelHistogram& odd = tensor.halves[1][c];
        error += sensitivities[c] * (expected_error(even, margin.around(odd.extremes, whole)) +
                                     expected_error(odd, margin.around(even.extremes, whole)));
      }
      if (error >= least) continue;
      least = error;
      best = margin;
    }
  }
  std::vector<ValueRange> ranges(tensor.axis.count);
  for (size_t c = 0; c < ranges.size(); ++c) ranges[c] = best.around(tensor.extremes(c), whole);
  return ranges;
}

}  // namespace quantc::quantization
