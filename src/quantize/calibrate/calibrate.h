#pragma once

#include <string>

#include "data/feeder.h"
#include "quantize/recipe.h"

namespace quantc::quantization {

struct CalibrationData {
  data::Dataset data;  ///< In the order in which to draw from it.
  data::FeedFormat format;
  size_t most_samples;
  std::optional<data::Preprocess> expected = {};  ///< What the model is said to take.
};

/// Runs the float graph over the data, once or twice, and gives a range for each of `tensors` by
/// the scheme's method. Samples stream through, so memory does not grow with their number.
Calibration calibrate(const Graph& graph, const std::vector<std::string>& tensors,
                      const CalibrationData& data, const Scheme& scheme);

/// The same without a look at the data itself, which calibration has had.
Ranges ranges_of(const Graph& graph, const std::vector<std::string>& tensors,
                 const CalibrationData& data, const Scheme& scheme);

/// Those that calibration on this data judges by.
JudgedFeeds judged_feeds_of(const CalibrationData& data, bool may_hold_back);

}  // namespace quantc::quantization
