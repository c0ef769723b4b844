#pragma once

#include <string_view>

#include "quantize/calibrate/statistics.h"

namespace quantc::quantization {

/// A way to choose the range that a tensor's 8 bits cover.
struct Method {
  std::string_view name;
  bool needs_histogram;
  /// The tensor is not all zeros. Null for global-scale, which looks at no data, and for auto,
  /// which is quantize/recovery/.
  ValueRange (*choose)(const TensorStatistics&, const Scheme&);
};

/// An unknown name is wrong usage.
const Method& find_method(std::string_view name);

// One file each, in quantize/methods/.

/// Clips where the rounded distribution is closest to the true one, by Kullback-Leibler divergence.
ValueRange kl_range(const TensorStatistics& statistics, const Scheme& scheme);
/// The search itself: how many bins on each side of the centre to keep.
int kl_half_width(std::span<const int64_t> counts);

/// Clips the largest magnitude in every 100,000.
ValueRange percentile_range(const TensorStatistics& statistics, const Scheme& scheme);

/// Clips each end where the squared error of rounding and clipping together is least.
ValueRange mse_range(const TensorStatistics& statistics, const Scheme& scheme);

}  // namespace quantc::quantization
