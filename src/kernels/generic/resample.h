#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/generic/movement.h"
#include "kernels/generic/quantize.h"
#include "kernels/generic/resize_axis.h"

namespace QUANTC_KERNELS {

inline constexpr int kKeptRows = 4;  ///< As many as a cubic Resize of an image draws on.

struct InterpolateParams {
  Strides output;  ///< Each axis's stride says where its part of the tables starts.
  int taps[kMaxRank];
  float filler;
  /// The input that holds offsets by axis, position and tap; -1 stands for the filler. The next
  /// one holds their weights.
  int table;
  Strides input;
  ResizeSettings settings;
};

inline void fit(InterpolateParams& p, Fitting& fitting) {
  const auto axis = [&](int i) {
    return ResizeAxis(p.settings, i, p.input.extents[i], p.output.extents[i]);
  };
  int entries = 0;
  for (int i = 0; i < p.output.rank; ++i) {
    p.taps[i] = axis(i).taps();
    p.output.strides[i] = std::exchange(entries, entries + p.output.extents[i] * p.taps[i]);
  }
  int32_t* offset = fitting.add_table(entries).data();
  float* weight = fitting.add_table<float>(entries).data();
  for (int i = 0; i < p.output.rank && !fitting.failed(); ++i) {
    const ResizeAxis own = axis(i);
    for (int position = 0; position < p.output.extents[i]; ++position) {
      const ResizeAxis::Taps taps = own.at(position);
      for (int tap = 0; tap < p.taps[i]; ++tap) {
        *offset++ = taps.is_outside ? -1 : taps.sources[tap] * p.input.strides[i];
        *weight++ = taps.weights[tap];
      }
    }
  }
}

struct NearestParams {
  RemapParams remap;
  Strides input;
  ResizeSettings settings;
};

inline void fit(NearestParams& p, Fitting& fitting) {
  p.remap.tabulate(p.input, fitting, [&](int i, int position) {
    const ResizeAxis::Taps taps =
        ResizeAxis(p.settings, i, p.input.extents[i], p.remap.output.extents[i]).at(position);
    return taps.is_outside ? -1 : taps.sources[0];
  });
}

template <class T>
QUANTC_PORTABLE void pick_nearest(const NearestParams& p, const Task& task) {
  remap<T>(p.remap, task);
}

/// Input rows that have been resized along their length. Neighbouring output rows share them.
template <class T>
class ResizedRows {
 public:
  ResizedRows(const InterpolateParams& p, const Task& task, float* room)
      : input_(task.input<T>(0)),
        columns_(task.input<int>(p.table) + p.output.row_stride()),
        weights_(task.input<float>(p.table + 1) + p.output.row_stride()),
        taps_(p.taps[p.output.rank - 1]),
        width_(p.output.row_length()),
        room_(room) {}

  /// That of the row which starts at `origin`. It stays until the next call.
  const float* at(int origin) {
    for (int i = 0; i < kKeptRows; ++i) {
      if (origins_[i] == origin) return room_ + i * width_;
    }
    oldest_ = (oldest_ + 1) % kKeptRows;
    origins_[oldest_] = origin;
    float* row = room_ + oldest_ * width_;
    if (taps_ == 2) {
      resize(input_ + origin, 2, row);
    } else {
      resize(input_ + origin, taps_, row);
    }
    return row;
  }

 private:
  QUANTC_INLINE void resize(const T* input, int taps, float* __restrict row) const {
    for (int x = 0, entry = 0; x < width_; ++x) {
      float sum = 0;
      for (int tap = 0; tap < taps; ++tap, ++entry)
        sum += weights_[entry] * static_cast<float>(input[std::max(columns_[entry], 0)]);
      row[x] = sum;
    }
  }

  const T* input_;
  const int* columns_;
  const float* weights_;
  int taps_;
  int width_;
  float* room_;
  int origins_[kKeptRows] = {-1, -1, -1, -1};
  int oldest_ = 0;
};

/// Calls `body(origin, weight, is_first)` for each input row that an output row draws on. Returns
/// false if the row lies outside the input.
template <class Body>
QUANTC_PORTABLE bool for_each_source_row(const InterpolateParams& p, const int* offsets,
                                         const float* weights, int row, Body body) {
  const Strides& shape = p.output;
  const int last = shape.rank - 1;
  int source_rows = 1;
  for (int axis = 0; axis < last; ++axis) source_rows *= p.taps[axis];
  for (int source_row = 0; source_row < source_rows; ++source_row) {
    int origin = 0;
    float weight = 1;
    for (int axis = last - 1, position = row, tap = source_row; axis >= 0; --axis) {
      const int entry =
          shape.strides[axis] + position % shape.extents[axis] * p.taps[axis] + tap % p.taps[axis];
      if (offsets[entry] < 0) return false;
      origin += offsets[entry];
      weight *= weights[entry];
      position /= shape.extents[axis];
      tap /= p.taps[axis];
    }
    body(origin, weight, source_row == 0);
  }
  return true;
}

template <class T>
QUANTC_PORTABLE T as_resized(float sum) {
  if constexpr (std::is_floating_point_v<T>) {
    return sum;
  } else {
    return quantize_value<T>(sum, 1, 0);
  }
}

/// Linear and cubic Resize along any axes. Scratch holds 1 + kKeptRows rows of floats.
template <class T>
void interpolate(const InterpolateParams& p, const Task& task) {
  const int width = p.output.row_length();
  const int* columns = task.input<int>(p.table) + p.output.row_stride();
  const bool extrapolates = p.settings.coordinates == Coordinates::kCrop;
  auto* sums = task.scratch_as<float>();
  ResizedRows<T> resized(p, task, sums + width);
  const Range rows = task.share(width == 0 ? 0 : p.output.count() / width);
  for (int row = rows.begin; row < rows.end; ++row) {
    const bool inside =
        for_each_source_row(p, task.input<int>(p.table), task.input<float>(p.table + 1), row,
                            [&, width, sums](int origin, float weight, bool is_first) {
                              const float* __restrict source = resized.at(origin);
                              for (int x = 0; x < width; ++x)
                                sums[x] = (is_first ? 0.0F : sums[x]) + weight * source[x];
                            });
    for (int x = 0; extrapolates && x < width; ++x) {
      if (!inside || columns[x * p.taps[p.output.rank - 1]] < 0) sums[x] = p.filler;
    }
    T* __restrict output = task.output<T>() + row * width;
    for (int x = 0; x < width; ++x) output[x] = as_resized<T>(sums[x]);
  }
}

enum class GridMode : int { kLinear, kNearest, kCubic };
enum class GridPadding : int { kZeros, kBorder, kReflection };

struct GridSampleParams {
  int batch;
  int channels;
  int height;
  int width;
  int output_pixels;
  GridMode mode;
  GridPadding padding;
  int align_corners;
};

/// The pixels along one axis that a grid point draws on; those in zero padding are left out.
struct GridTaps {
  int count = 0;
  int sources[4] = {};
  float weights[4] = {};
};

/// Brings a position into the image, unless the padding is zeros.
QUANTC_PORTABLE inline float pad_position(const GridSampleParams& p, float position, int extent) {
  if (p.padding == GridPadding::kZeros) return position;
  const auto last = static_cast<float>(extent - 1);
  const float margin = p.align_corners != 0 ? 0.0F : 0.5F;
  const float span = last + 2 * margin;
  if (p.padding == GridPadding::kReflection && span > 0)
    position = span - std::abs(std::fmod(std::abs(position + margin), 2 * span) - span) - margin;
  return std::clamp(position, 0.0F, last);
}

QUANTC_PORTABLE inline GridTaps grid_taps(const GridSampleParams& p, float coordinate, int extent) {
  const auto size = static_cast<float>(extent);
  float position =
      p.align_corners != 0 ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  if (p.mode != GridMode::kCubic) position = pad_position(p, position, extent);
  GridTaps taps;
  const auto add = [&](float source, float weight) {
    source = pad_position(p, source, extent);
    if (!(source >= 0 && source < size)) return;
    taps.sources[taps.count] = static_cast<int>(source);
    taps.weights[taps.count++] = weight;
  };
  const float left = std::floor(position);
  if (p.mode == GridMode::kNearest) {
    add(std::nearbyint(position), 1);
  } else if (p.mode == GridMode::kLinear) {
    add(left, 1 - (position - left));
    add(left + 1, position - left);
  } else {
    for (const float step : {-1.0F, 0.0F, 1.0F, 2.0F})
      add(left + step, cubic_weight(position - left - step, -0.75F));
  }
  return taps;
}

QUANTC_PORTABLE inline void grid_sample(const GridSampleParams& p, const Task& task) {
  const Range points = task.share(p.batch * p.output_pixels);
  for (int point = points.begin; point < points.end; ++point) {
    const GridTaps x = grid_taps(p, task.input<float>(1)[2 * point], p.width);
    const GridTaps y = grid_taps(p, task.input<float>(1)[2 * point + 1], p.height);
    for (int channel = 0; channel < p.channels; ++channel) {
      const int plane = point / p.output_pixels * p.channels + channel;
      const float* input = task.input<float>(0) + plane * p.height * p.width;
      float sum = 0;
      for (int i = 0; i < y.count; ++i) {
        for (int j = 0; j < x.count; ++j)
          sum += y.weights[i] * x.weights[j] * input[y.sources[i] * p.width + x.sources[j]];
      }
      task.output<float>()[plane * p.output_pixels + point % p.output_pixels] = sum;
    }
  }
}

}  // namespace QUANTC_KERNELS
