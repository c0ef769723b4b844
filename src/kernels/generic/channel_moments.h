#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/task.h"

// What an InstanceNorm or a GroupNorm needs of channels-last floats, in one pass over them.

namespace QUANTC_KERNELS {

struct ChannelMomentsParams {
  static constexpr int kRun = 256;  ///< Pixels whose sums a float can hold well.

  int batch;
  int pixels;
  int channels;
  int groups;
  float epsilon;

  constexpr int runs() const { return ceil_div(pixels, kRun); }
  constexpr int pixels_in(int run) const { return std::min(+kRun, pixels - run * kRun); }
};

inline constexpr int kChannelsAbreast = 256;

/// Of `width` channels of `count` pixels.
QUANTC_PORTABLE inline void moments_of_run(const float* first, ptrdiff_t stride, int count,
                                           int width, float* means, float* spreads) {
  constexpr int kTogether = 8;
  float sums[kChannelsAbreast];
  float squares[kChannelsAbreast];
  for (int c = 0; c < width; ++c) sums[c] = squares[c] = 0;
  // Distances from the first pixel stay precise where the mean is far from 0.
  for (int pixel = 0; pixel < count; pixel += kTogether) {
    const float* rows[kTogether];
    QUANTC_UNROLL for (int i = 0; i < kTogether; ++i) rows[i] =
        first + (pixel + i < count ? pixel + i : 0) * stride;
    for (int c = 0; c < width; ++c) {
      float sum = 0;
      float square = 0;
      QUANTC_UNROLL for (const float* row : rows) {
        const float distance = row[c] - first[c];
        sum += distance;
        square += distance * distance;
      }
      sums[c] += sum;
      squares[c] += square;
    }
  }
  for (int c = 0; c < width; ++c) {
    const float shift = sums[c] / static_cast<float>(count);
    spreads[c] = squares[c] - shift * sums[c];
    means[c] = first[c] + shift;
  }
}

/// Gives each run's means, and its sums of squared distances from those: [image][run][2][channel].
QUANTC_PORTABLE inline void moments_of_runs(const ChannelMomentsParams& p, const Task& task) {
  const Range runs = task.share(p.batch * p.runs());
  for (int index = runs.begin; index < runs.end; ++index) {
    const int run = index % p.runs();
    const float* first =
        task.input<float>(0) +
        (index / p.runs() * p.pixels + run * ChannelMomentsParams::kRun) * p.channels;
    float* means = task.output<float>() + index * 2 * p.channels;
    for (int c = 0; c < p.channels; c += kChannelsAbreast) {
      moments_of_run(first + c, p.channels, p.pixels_in(run),
                     std::min(+kChannelsAbreast, p.channels - c), means + c,
                     means + p.channels + c);
    }
  }
}

/// From those to each channel's mean and inverse deviation, which are its group's.
QUANTC_PORTABLE inline void standardizers_of_groups(const ChannelMomentsParams& p,
                                                    const Task& task) {
  const int size = p.channels / p.groups;
  const double count = static_cast<double>(p.pixels) * size;
  const Range groups = task.share(p.batch * p.groups);
  for (int group = groups.begin; group < groups.end; ++group) {
    const float* moments = task.input<float>(0) + group / p.groups * p.runs() * 2 * p.channels +
                           group % p.groups * size;
    const double origin = moments[0];
    double sum = 0;
    double squares = 0;
    for (int run = 0; run < p.runs(); ++run, moments += 2 * p.channels) {
      for (int c = 0; c < size; ++c) {
        const double distance = moments[c] - origin;
        sum += distance * p.pixels_in(run);
        squares += distance * distance * p.pixels_in(run) + moments[p.channels + c];
      }
    }
    const double variance = (squares - sum * sum / count) / count;
    for (int c = group * size; c < (group + 1) * size; ++c) {
      task.output<float>(0)[c] = static_cast<float>(origin + sum / count);
      task.output<float>(1)[c] =
          static_cast<float>(1 / std::sqrt((variance < 0 ? 0 : variance) + p.epsilon));
    }
  }
}

}  // namespace QUANTC_KERNELS
