#include "data/image/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace quantc::data {
namespace {

/// Pillow rounds its weights to this many bits, and its result to 8 bits after each axis.
constexpr int kWeightBits = 22;
constexpr int kOne = 1 << kWeightBits;

double box(double x) { return x > -0.5 && x <= 0.5 ? 1 : 0; }

double triangle(double x) { return std::max(0.0, 1 - std::abs(x)); }

/// Keys' cubic with a = -0.5.
double cubic(double x) {
  x = std::abs(x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double lanczos(double x) { return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0; }

/// The source pixels, from `first` on, that make one result pixel.
struct Taps {
  int first;
  std::vector<int> weights;
  std::vector<double> exact_weights;  ///< For deep images.
};

Taps filtered_taps(double centre, double ratio, int source_size, const Filter& filter) {
  const double stretch = std::max(ratio, 1.0);
  const double radius = filter.support * stretch;
  const int first = std::max(0, static_cast<int>(std::floor(centre - radius + 0.5)));
  const int end = std::min(source_size, static_cast<int>(std::floor(centre + radius + 0.5)));
  std::vector<double> weights;
  for (int x = first; x < end; ++x)
    weights.push_back(filter.weight((x - centre + 0.5) * (1 / stretch)));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Taps taps{first, {}, {}};
  for (const double weight : weights) {
    taps.weights.push_back(static_cast<int>(std::lround(weight / total * kOne)));
    taps.exact_weights.push_back(weight / total);
  }
  return taps;
}

std::vector<Taps> plan_axis(int source_size, AxisWindow window, const Filter& filter) {
  const double ratio = source_size / static_cast<double>(window.size);
  std::vector<Taps> plan;
  if (filter.weight != nullptr) {
    for (int64_t i = window.first; i < window.first + window.count; ++i) {
      plan.push_back(
          filtered_taps((static_cast<double>(i) + 0.5) * ratio, ratio, source_size, filter));
    }
    return plan;
  }
  // Pillow finds the nearest pixel by repeated addition, whose rounding decides the ties.
  double centre = ratio / 2;
  for (int64_t i = 0; i < window.first + window.count; ++i) {
    if (i >= window.first)
      plan.push_back({std::min(static_cast<int>(centre), source_size - 1), {kOne}, {1}});
    centre += ratio;
  }
  return plan;
}

uint8_t blend(const uint8_t* first, size_t step, const Taps& taps) {
  int sum = kOne / 2;
  for (size_t i = 0; i < taps.weights.size(); ++i) sum += first[i * step] * taps.weights[i];
  return static_cast<uint8_t>(std::clamp(sum >> kWeightBits, 0, 255));
}

float blend(const float* first, size_t step, const Taps& taps) {
  double sum = 0;
  for (size_t i = 0; i < taps.weights.size(); ++i) {
    if (taps.exact_weights[i] != 0)
      sum += first[i * step] * taps.exact_weights[i];  // it may be NaN
  }
  return static_cast<float>(sum);
}

/// The two source pixels of one of OpenCV's, and how far it lies towards the second.
struct Neighbours {
  int first;
  int second;
  float share;
};

/// OpenCV blends rows even where both are the edge's.
std::vector<Neighbours> plan_linear(int source_size, AxisWindow window, bool of_rows) {
  const double ratio = 1 / (static_cast<double>(window.size) / source_size);
  std::vector<Neighbours> plan;
  for (int64_t i = window.first; i < window.first + window.count; ++i) {
    const auto centre = static_cast<float>((static_cast<double>(i) + 0.5) * ratio - 0.5);
    const auto first = static_cast<int>(std::floor(centre));
    const bool is_inside = first >= 0 && first < source_size - 1;
    plan.push_back({std::clamp(first, 0, source_size - 1),
                    std::clamp(first + 1, 0, source_size - 1),
                    is_inside || of_rows ? centre - static_cast<float>(first) : 0});
  }
  return plan;
}

/// OpenCV rounds its weights to 11 bits, and drops low bits twice on the way.
template <class Level>
Level blend_linear(const std::array<Level, 4>& corners, float across, float down) {
  if constexpr (std::is_integral_v<Level>) {
    const auto weight = [](float share) { return static_cast<int>(std::rint(share * 2048)); };
    const auto row = [&](int first, float share) {
      const int sum = corners[first] * weight(1 - across) + corners[first + 1] * weight(across);
      return (weight(share) * (sum >> 4)) >> 16;
    };
    return static_cast<Level>((row(0, 1 - down) + row(2, down) + 2) >> 2);
  } else {
    return std::lerp(std::lerp(corners[0], corners[1], across),
                     std::lerp(corners[2], corners[3], across), down);
  }
}

template <class Level>
Raster<Level> resize_linear(const Raster<Level>& image, AxisWindow rows, AxisWindow columns) {
  Raster<Level> result(rows.count, columns.count, image.channels, image.white);
  const std::vector<Neighbours> across = plan_linear(image.width, columns, false);
  const int step = image.channels;
  Level* target = result.pixels.data();
  for (const Neighbours& y : plan_linear(image.height, rows, true)) {
    for (const Neighbours& x : across) {
      const Level* upper = image.row(y.first);
      const Level* lower = image.row(y.second);
      for (int c = 0; c < step; ++c, ++upper, ++lower) {
        *target++ = blend_linear<Level>({upper[x.first * step], upper[x.second * step],
                                         lower[x.first * step], lower[x.second * step]},
                                        x.share, y.share);
      }
    }
  }
  return result;
}

}  // namespace

std::span<const Filter> resize_filters() {
  static constexpr std::array<Filter, 6> kFilters{{{"nearest", 0, nullptr},
                                                   {"linear", 1, triangle, false},
                                                   {"box", 0.5, box},
                                                   {"bilinear", 1, triangle},
                                                   {"bicubic", 2, cubic},
                                                   {"lanczos", 3, lanczos}}};
  return kFilters;
}

template <class Level>
Raster<Level> resize(const Raster<Level>& image, AxisWindow rows, AxisWindow columns,
                     const Filter& filter) {
  if (!filter.is_antialiased) return resize_linear(image, rows, columns);
  const std::vector<Taps> down = plan_axis(image.height, rows, filter);
  const std::vector<Taps> across = plan_axis(image.width, columns, filter);
  const int top = down.front().first;
  const int bottom = down.back().first + static_cast<int>(down.back().weights.size());
  const auto channels = static_cast<size_t>(image.channels);

  Raster<Level> narrowed(bottom - top, columns.count, image.channels);
  for (int y = top; y < bottom; ++y) {
    Level* target = narrowed.row(y - top);
    for (const Taps& taps : across) {
      for (size_t c = 0; c < channels; ++c)
        *target++ = blend(image.row(y) + taps.first * channels + c, channels, taps);
    }
  }
  Raster<Level> result(rows.count, columns.count, image.channels, image.white);
  const size_t row_size = columns.count * channels;
  for (int y = 0; y < rows.count; ++y) {
    const Level* source = narrowed.row(down[y].first - top);
    for (size_t i = 0; i < row_size; ++i) result.row(y)[i] = blend(source + i, row_size, down[y]);
  }
  return result;
}

template Image resize(const Image&, AxisWindow, AxisWindow, const Filter&);
template DeepImage resize(const DeepImage&, AxisWindow, AxisWindow, const Filter&);

}  // namespace quantc::data
