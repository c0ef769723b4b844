#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/tensor.h"
#include "quantc/summary.h"
#include "quantize/scheme.h"

// All that is learnt from the calibration data. Tensors go by name, and a layer by its result's.

namespace quantc::quantization {

using Ranges = std::map<std::string, ValueRange, std::less<>>;

/// Moves the channels that a tensor's readers sum over onto one scale and zero point: value *
/// factor + addend.
struct InputShift {
  std::vector<float> factors;
  std::vector<float> addends;
  bool pads = false;  ///< The reader's padding is applied first, as zero moves too far otherwise.
};

/// A channel's scale is 2 to the power of its entry over this.
inline constexpr int kScaleStepsPerOctave = 8;
inline constexpr int kMostScaleSteps = 80;

/// Changes to the float graph that leave its outputs as they are, and make it easier to round.
struct Rescaling {
  std::map<std::string, InputShift> shifts;
  std::map<std::string, std::vector<int8_t>>
      channel_scales;  ///< By the tensor at which they enter.

  bool empty() const { return shifts.empty() && channel_scales.empty(); }
};

/// Departures from plain rounding. They hold only for the weights and scales with this fingerprint.
struct FittedLayer {
  std::string fingerprint;
  std::vector<int8_t> nudges;      ///< See quantize_weights(); may be empty.
  std::vector<float> bias_shifts;  ///< For each filter; may be empty.
  int int16_run = 0;               ///< See WeightLimits.
  /// For each filter, the mean square of the error that its rounding leaves. It is not stored.
  std::vector<float> errors = {};
};
using FittedLayers = std::map<std::string, FittedLayer>;

/// Only `auto` fills in more than the ranges.
struct Recipe {
  Ranges ranges;  ///< Of the tensors as `rescaling` leaves them.
  Rescaling rescaling = {};
  FittedLayers layers = {};
  std::map<std::string, std::string> kept_float = {};  ///< A node's result -> why.
  std::set<std::string> wide = {};  ///< These have 16 bits, as do all that share a scale with them.
};

/// The feeds on which a quantized model is compared with the float one.
struct JudgedFeeds {
  static constexpr size_t kMost = 32;
  /// `auto` holds back this share of the feeds from fitting.
  static constexpr size_t kOneIn = 4;

  std::vector<Tensors> feeds = {};
  bool are_held_back = false;
  std::vector<Tensors> answers = {};  ///< The float model's scores; empty until they are needed.

  JudgedFeeds first(size_t most) const {
    JudgedFeeds few = *this;
    few.feeds.resize(std::min(feeds.size(), most));
    few.answers.resize(std::min(answers.size(), most));
    return few;
  }

  /// How many such feeds may stay in memory.
  static size_t most_like(const Tensors& feed) {
    constexpr size_t kMostBytes = size_t{128} << 20;
    return std::clamp<size_t>(kMostBytes / (bytes_of(feed) + 1), 1, kMost);
  }
};

inline std::vector<Shape> median_shapes(std::vector<Tensors> feeds) {
  std::ranges::stable_sort(feeds, {}, bytes_of);
  return shapes_of(feeds.at(feeds.size() / 2));
}

struct Calibration {
  Recipe recipe;
  size_t samples = 0;
  std::vector<Shape> input_shapes;  ///< Of a feed of middling size.
  std::vector<RecoveryStep> steps;
  std::vector<std::string> doubts;  ///< About the data; a cache does not keep them.
  JudgedFeeds judged = {};          ///< Nor these.
};

}  // namespace quantc::quantization
