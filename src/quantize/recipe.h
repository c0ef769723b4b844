#pragma once

#include <map>
#include <string>
#include <vector>

#include "quantc/summary.h"
#include "quantize/scheme.h"

// All that is learnt from the calibration data. Tensors go by name, and a layer by its result's.

namespace quantc {

using Ranges = std::map<std::string, ValueRange, std::less<>>;

/// Moves a tensor's channels, along axis 1, onto one grid: value * factor + addend.
struct InputShift {
  std::vector<float> factors;
  std::vector<float> addends;
  bool pads = false;  ///< The reader's padding is applied first, as zero moves too far otherwise.
};

/// A channel's gain is 2 to the power of its entry over this.
inline constexpr int kGainStepsPerOctave = 8;
inline constexpr int kMostGainSteps = 80;

/// Changes to the float graph that leave its outputs as they are, and make it easier to round.
struct Rescaling {
  std::map<std::string, InputShift> shifts;
  std::map<std::string, std::vector<int8_t>> gains;  ///< By the tensor at which they enter.

  bool empty() const { return shifts.empty() && gains.empty(); }
};

/// Departures from plain rounding. They hold only for the weights and grids with this fingerprint.
struct FittedLayer {
  std::string fingerprint;
  std::vector<int8_t> nudges;      ///< See quantize_weights(); may be empty.
  std::vector<float> bias_shifts;  ///< For each filter; may be empty.
  int safe_run = 0;                ///< See CodeLimits.
};
using FittedLayers = std::map<std::string, FittedLayer>;

/// Only `auto` fills in more than the ranges.
struct Recipe {
  Ranges ranges;  ///< Of the tensors as `rescaling` leaves them.
  Rescaling rescaling = {};
  FittedLayers layers = {};
  std::map<std::string, std::string> kept_float = {};  ///< A node's result -> why.
};

struct Calibration {
  Recipe recipe;
  size_t samples = 0;
  std::vector<Shape> input_shapes;  ///< Of the first feed.
  std::vector<RecoveryStep> steps;
  std::vector<std::string> doubts;  ///< About the data; a cache does not keep them.
};

}  // namespace quantc
