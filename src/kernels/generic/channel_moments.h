#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/moments.h"
#include "kernels/common/task.h"

// What an InstanceNorm or a GroupNorm needs of channels-last floats, in one pass over them.

namespace QUANTC_KERNELS {

struct ChannelMomentsParams {
  static constexpr int kRun = 256;     ///< Pixels whose sums a float can hold well.
  static constexpr int kTogether = 8;  ///< Of those, so many are summed first.

  int batch;
  int pixels;
  int channels;
  int groups;
  float epsilon;

  constexpr int runs() const { return ceil_div(pixels, kRun); }
  constexpr int pixels_in(int run) const { return std::min(+kRun, pixels - run * kRun); }
  /// Where a group's first channel has its first run's mean.
  constexpr const float* moments_of(const float* all, int group) const {
    return all + group / groups * runs() * 2 * channels + group % groups * (channels / groups);
  }
};

inline constexpr int kChannelsAbreast = 256;

/// Of `width` channels of `count` pixels.
inline void moments_of_run(const float* first, ptrdiff_t stride, int count, int width, float* means,
                           float* spreads) {
  constexpr int kTogether = ChannelMomentsParams::kTogether;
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
inline void moments_of_runs(const ChannelMomentsParams& p, const Task& task) {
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

/// Of the distances from `origin`, over some runs of a group's channels.
struct GroupSums {
  double origin;
  double sum = 0;
  double squares = 0;

  QUANTC_PORTABLE void add(const ChannelMomentsParams& p, const float* moments, int run,
                           int channel) {
    const float* mean = moments + run * 2 * p.channels + channel;
    const double distance = *mean - origin;
    sum += distance * p.pixels_in(run);
    squares += distance * distance * p.pixels_in(run) + mean[p.channels];
  }

  QUANTC_PORTABLE Standardizer standardizer(const ChannelMomentsParams& p) const {
    const int size = p.channels / p.groups;
    const double count = static_cast<double>(p.pixels) * size;
    const double variance = (squares - sum * sum / count) / count;
    return {static_cast<float>(origin + sum / count),
            static_cast<float>(1 / std::sqrt((variance < 0 ? 0 : variance) + p.epsilon))};
  }
};

/// From the runs' moments to each channel's mean and inverse deviation, which are its group's.
inline void standardizers_of_groups(const ChannelMomentsParams& p, const Task& task) {
  const int size = p.channels / p.groups;
  const Range groups = task.share(p.batch * p.groups);
  for (int group = groups.begin; group < groups.end; ++group) {
    const float* moments = p.moments_of(task.input<float>(0), group);
    GroupSums sums{moments[0]};
    for (int run = 0; run < p.runs(); ++run) {
      for (int c = 0; c < size; ++c) sums.add(p, moments, run, c);
    }
    const Standardizer standard = sums.standardizer(p);
    std::fill_n(task.output<float>(0) + group * size, size, standard.mean);
    std::fill_n(task.output<float>(1) + group * size, size, standard.factor);
  }
}

}  // namespace QUANTC_KERNELS
