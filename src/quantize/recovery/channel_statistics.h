#pragma once

#include <array>

#include "quantize/calibrate/statistics.h"
#include "quantize/rescale/channels.h"

namespace quantc::quantization {

/// One channel's values, in bins over [-limit, limit] that widen as larger ones come.
struct ChannelHistogram {
  static constexpr int kBins = 96;

  ValueRange extremes;
  float limit = 0;
  std::array<uint32_t, kBins + 1> counts{};  ///< The last has the zeros, which need no rounding.

  void widen_to(float magnitude);
  double nonzero() const;
  /// The value in a bin that lies furthest from zero.
  float outer_value(int bin) const;
};

/// What `auto` keeps of one tensor. Its size does not depend on the number of samples.
struct ChannelStatistics {
  ChannelAxis axis;
  TensorStatistics whole;
  /// Feeds go to the two in turn, so that one half can test what the other suggests.
  std::array<std::vector<ChannelHistogram>, 2> halves;
  size_t feeds = 0;
  double values_per_channel = 0;

  explicit ChannelStatistics(const ChannelAxis& along) : axis(along) {
    halves.fill(std::vector<ChannelHistogram>(along.count));
  }

  void add(const Shape& shape, std::span<const float> values);
  ValueRange extremes(size_t channel) const {
    return halves[0][channel].extremes.joined(halves[1][channel].extremes);
  }
  double nonzero(size_t channel) const {
    return halves[0][channel].nonzero() + halves[1][channel].nonzero();
  }
  /// False if it held NaN, infinities or a mask; `whole` alone describes it then. Once that is
  /// settled.
  bool is_ordinary() const {
    constexpr float kLowestBinned = -1e30F;
    return whole.non_finite == 0 && whole.histogram.floor == -INFINITY &&
           whole.deep.low > kLowestBinned;
  }
};

using TensorSurvey = std::map<std::string, ChannelStatistics>;

}  // namespace quantc::quantization
