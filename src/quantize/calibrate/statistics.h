#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "quantize/scheme.h"

namespace quantc::quantization {

/// Counts of values in equal bins over [-limit, limit].
struct Histogram {
  static constexpr int kBins = 8001;
  static constexpr int kCentre = kBins / 2;

  float limit = 0;

  /// Exact zeros are left out: every scale holds them without error, and after a ReLU their number
  /// would swamp the shape of the rest.
  std::vector<int64_t> counts;
  int64_t zeros = 0;
  float floor = -INFINITY;  ///< Values up to this are skipped.

  /// Values past the limit land in the outer bins; those that are not finite are skipped.
  void add(std::span<const float> values);
  double centre_of(int bin) const { return 2.0 * limit * (bin - kCentre) / kBins; }
  /// The upper edge of the bin `half_width` above the centre.
  float threshold(int half_width) const {
    return static_cast<float>(double{limit} * (2 * half_width + 1) / kBins);
  }
};

/// What calibration keeps of one tensor. Its size does not depend on the number of samples.
struct TensorStatistics {
  ValueRange extremes;  ///< Of the finite values and zero; without `deep` until settle().
  ValueRange deep{INFINITY, -INFINITY};  ///< Of the values low enough to be a mask's sentinels.
  int64_t non_finite = 0;
  Histogram histogram;  ///< Filled by a second sweep, once the extremes are known.

  void add_extremes(std::span<const float> values);
  /// After the first sweep. Deep values count as ordinary ones unless they all lie close together
  /// and far from the rest, as sentinels do; returns true if they are left out.
  bool settle();
  float magnitude() const { return std::max(-extremes.low, extremes.high); }
  ValueRange clipped_to(float threshold) const {
    return {std::max(extremes.low, -threshold), std::min(extremes.high, threshold)};
  }
};

/// settle(), with a warning for each oddity of the tensor.
void settle_and_warn(const std::string& name, TensorStatistics& statistics);

}  // namespace quantc::quantization
