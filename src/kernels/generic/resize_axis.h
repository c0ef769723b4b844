#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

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

/// `sources` and `weights` go by output position, then by tap.
struct ResizeAxis {
  int taps = 1;           ///< 1 for nearest, and for an axis that is unchanged.
  List<int32_t> sources;  ///< Always within the input.
  List<float> weights;
  List<uint8_t> outside;  ///< By output position: it gets the extrapolation value instead.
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

inline void add_resize_taps(const ResizeSettings& settings, double source, int64_t extent,
                            ResizeAxis& axis) {
  const auto add = [&](int64_t position, float weight) {
    axis.sources.push_back(static_cast<int32_t>(std::clamp<int64_t>(position, 0, extent - 1)));
    axis.weights.push_back(weight);
  };
  if (settings.mode == ResizeMode::kNearest) {
    add(static_cast<int64_t>(nearest_position(settings.rounding, source)), 1);
    return;
  }
  const int64_t first = static_cast<int64_t>(std::floor(source)) + 1 - axis.taps / 2;
  float total = 0;
  for (int64_t position = first; position < first + axis.taps; ++position) {
    const float distance = std::abs(static_cast<float>(source) - static_cast<float>(position));
    const float weight = settings.mode == ResizeMode::kLinear
                             ? 1 - distance
                             : cubic_weight(distance, settings.cubic_a);
    const bool excluded = settings.exclude_outside != 0 && (position < 0 || position >= extent);
    add(position, excluded ? 0 : weight);
    total += axis.weights.back();
  }
  if (settings.exclude_outside == 0) return;
  for (float& weight : std::span(axis.weights).last(static_cast<size_t>(axis.taps)))
    weight /= total;
}

inline ResizeAxis resize_axis(const ResizeSettings& settings, int index, int input, int output) {
  const auto [scale, crop_begin, crop_end] = settings.axes[index];
  const auto from = static_cast<float>(input);
  const auto to = static_cast<float>(output);
  const AxisMapping mapping{from,       to,       scale == 0 ? to / from : scale,
                            crop_begin, crop_end, scale == 0};
  ResizeAxis axis;
  axis.outside.resize(static_cast<size_t>(output));
  if (mapping.scale == 1 && input == output && mapping.crop_begin == 0 && mapping.crop_end == 1) {
    axis.sources.resize(static_cast<size_t>(output));
    std::iota(axis.sources.begin(), axis.sources.end(), 0);
    axis.weights.assign(axis.sources.size(), 1);
    return axis;
  }
  if (settings.mode != ResizeMode::kNearest)
    axis.taps = settings.mode == ResizeMode::kLinear ? 2 : 4;
  for (size_t i = 0; i < axis.outside.size(); ++i) {
    const double source = settings.mode == ResizeMode::kNearest
                              ? mapping.exact_source(settings.coordinates, static_cast<double>(i))
                              : mapping.source(settings.coordinates, static_cast<float>(i));
    axis.outside[i] =
        settings.coordinates == Coordinates::kCrop && !(source >= 0 && source <= mapping.input - 1)
            ? 1
            : 0;
    add_resize_taps(settings, axis.outside[i] != 0 ? 0 : source, input, axis);
  }
  return axis;
}

}  // namespace QUANTC_KERNELS
