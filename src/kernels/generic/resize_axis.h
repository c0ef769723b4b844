#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/base.h"

// Which inputs each position of a Resize's result draws on.

namespace QUANTC_KERNELS {

enum class ResizeMode : int { kNearest, kLinear, kCubic };
enum class Coordinates : int { kHalfPixel, kPytorchHalfPixel, kAlignCorners, kAsymmetric, kCrop };
enum class NearestRounding : int { kPreferFloor, kPreferCeil, kFloor, kCeil };

struct AxisScale {
  float scale = 0;  ///< 0 where the node has sizes instead.
  float crop_begin = 0;
  float crop_end = 1;
};

struct ResizeSettings {
  ResizeMode mode;
  Coordinates coordinates;
  NearestRounding rounding;
  float cubic_a;
  int exclude_outside;
  AxisScale axes[kMaxRank];
};

/// Keys's cubic filter with parameter `a`, at a distance of up to 2.
QUANTC_PORTABLE inline float cubic_weight(float distance, float a) {
  const float d = std::abs(distance);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
}

/// In float32, as other runtimes have it.
struct AxisMapping {
  float input;
  float output;
  float scale;
  float crop_begin = 0;
  float crop_end = 1;
  bool has_sizes = false;

  float source(Coordinates coordinates, float position) const {
    if (coordinates == Coordinates::kAsymmetric) return position / scale;
    if (coordinates == Coordinates::kAlignCorners)
      return output <= 1 ? 0 : position * (input - 1) / (output - 1);
    if (coordinates == Coordinates::kCrop) {
      if (output <= 1) return (crop_begin + crop_end) / 2 * (input - 1);
      return crop_begin * (input - 1) +
             position * (crop_end - crop_begin) * (input - 1) / (output - 1);
    }
    if (coordinates == Coordinates::kPytorchHalfPixel && output <= 1) return 0;
    return (position + 0.5F) / scale - 0.5F;
  }

  /// For nearest, where the last bit decides a tie. Sizes give exact ties. A scale stands for any
  /// ratio that rounds to it.
  double exact_source(Coordinates coordinates, double position) const {
    if (coordinates == Coordinates::kCrop ||
        (output <= 1 && coordinates == Coordinates::kPytorchHalfPixel))
      return source(coordinates, static_cast<float>(position));
    if (coordinates == Coordinates::kAlignCorners)
      return output <= 1 ? 0 : position * (input - 1) / (output - 1);
    const double shift = coordinates == Coordinates::kAsymmetric ? 0 : 0.5;
    if (has_sizes) return (position + shift) * input / output - shift;
    const double distance = (position + shift) / scale;
    const double tie = std::round(2 * distance) / 2;
    return (std::abs(distance - tie) <= 0x1p-24 * distance ? tie : distance) - shift;
  }
};

inline double nearest_position(NearestRounding rounding, double source) {
  if (rounding == NearestRounding::kPreferFloor) return std::ceil(source - 0.5);
  if (rounding == NearestRounding::kPreferCeil) return std::floor(source + 0.5);
  return rounding == NearestRounding::kFloor ? std::floor(source) : std::ceil(source);
}

class ResizeAxis {
 public:
  static constexpr int kMostTaps = 4;

  /// Of one output position.
  struct Taps {
    int32_t sources[kMostTaps] = {};  ///< Always within the input.
    float weights[kMostTaps] = {1};
    bool is_outside = false;  ///< It gets the extrapolation value instead.
  };

  ResizeAxis(const ResizeSettings& settings, int index, int input, int output)
      : settings_(settings), input_(input) {
    const auto [scale, crop_begin, crop_end] = settings.axes[index];
    const auto from = static_cast<float>(input);
    const auto to = static_cast<float>(output);
    mapping_ = {from, to, scale == 0 ? to / from : scale, crop_begin, crop_end, scale == 0};
    is_unchanged_ = mapping_.scale == 1 && input == output && crop_begin == 0 && crop_end == 1;
  }

  int taps() const {
    if (is_unchanged_ || settings_.mode == ResizeMode::kNearest) return 1;
    return settings_.mode == ResizeMode::kLinear ? 2 : kMostTaps;
  }

  Taps at(int position) const {
    if (is_unchanged_) return {{position}};
    const Coordinates coordinates = settings_.coordinates;
    const double source = taps() == 1 ? mapping_.exact_source(coordinates, position)
                                      : mapping_.source(coordinates, static_cast<float>(position));
    const bool is_outside =
        coordinates == Coordinates::kCrop && !(source >= 0 && source <= mapping_.input - 1);
    Taps found = around(is_outside ? 0 : source);
    found.is_outside = is_outside;
    return found;
  }

 private:
  int32_t within(int64_t position) const {
    return static_cast<int32_t>(std::clamp<int64_t>(position, 0, input_ - 1));
  }

  Taps around(double source) const {
    if (taps() == 1)
      return {{within(static_cast<int64_t>(nearest_position(settings_.rounding, source)))}};
    Taps found;
    float total = 0;
    for (int i = 0; i < taps(); ++i) {
      const int64_t position = static_cast<int64_t>(std::floor(source)) + 1 - taps() / 2 + i;
      const float distance = std::abs(static_cast<float>(source) - static_cast<float>(position));
      const float weight = taps() == 2 ? 1 - distance : cubic_weight(distance, settings_.cubic_a);
      found.sources[i] = within(position);
      found.weights[i] =
          settings_.exclude_outside != 0 && found.sources[i] != position ? 0 : weight;
      total += found.weights[i];
    }
    for (int i = 0; i < taps() && settings_.exclude_outside != 0; ++i) found.weights[i] /= total;
    return found;
  }

  ResizeSettings settings_;
  int input_;
  AxisMapping mapping_{};
  bool is_unchanged_;
};

}  // namespace QUANTC_KERNELS
