#pragma once

#include <map>
#include <string>

#include "data/feeder.h"
#include "quantize/scheme.h"

namespace quantc {

/// By tensor name.
using Ranges = std::map<std::string, ValueRange, std::less<>>;

struct CalibrationData {
  Dataset data;  ///< In the order in which to draw from it.
  FeedFormat format;
  size_t most_samples;
};

struct Calibration {
  Ranges ranges;
  size_t samples = 0;
  std::vector<Shape> input_shapes;  ///< Of the first feed.
};

/// Runs the float graph over the data, once or twice, and gives a range for each of `tensors` by
/// the scheme's method. Samples stream through, so memory does not grow with their number.
Calibration calibrate(const Graph& graph, const std::vector<std::string>& tensors,
                      CalibrationData data, const Scheme& scheme);

}  // namespace quantc
