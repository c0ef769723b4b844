#pragma once

#include "kernels/cuda/team.h"
#include "kernels/generic/channel_moments.h"

namespace QUANTC_KERNELS::cuda {

/// A block has kRun channels of one run of pixels, and a thread a few pixels of one channel. The
/// sums go in a processor's order.
struct MomentsOfRuns : Kernel<kBlockThreads, 2 * kBlockThreads * sizeof(float)> {
  static constexpr int kParts = kBlockThreads / kRun;
  static constexpr int kPixels = ChannelMomentsParams::kTogether;
  static_assert(kParts * kPixels == ChannelMomentsParams::kRun);

  static QUANTC_GPU void run(const ChannelMomentsParams& p, const Buffers& buffers, int block) {
    const int across = ceil_div(p.channels, kRun);
    const int index = block / across;
    const int run = index % p.runs();
    const int count = p.pixels_in(run);
    const int own = thread_index();
    const int channel = block % across * kRun + own % kRun;
    const float* first =
        buffers.input<float>(0) + lesser(channel, p.channels - 1) +
        (index / p.runs() * p.pixels + run * ChannelMomentsParams::kRun) * p.channels;
    float sum = 0;
    float square = 0;
    QUANTC_UNROLL for (int i = 0; i < kPixels; ++i) {
      const int pixel = own / kRun * kPixels + i;
      const float distance = first[(pixel < count ? pixel : 0) * p.channels] - *first;
      sum += distance;
      square += distance * distance;
    }
    auto* parts = reinterpret_cast<float(*)[kBlockThreads]>(shared_memory());
    parts[0][own] = sum;
    parts[1][own] = square;
    synchronize_block();
    if (own >= kRun || channel >= p.channels) return;
    sum = square = 0;
    for (int part = 0; part * kPixels < count; ++part) {
      sum += parts[0][part * kRun + own];
      square += parts[1][part * kRun + own];
    }
    const float shift = sum / static_cast<float>(count);
    float* means = buffers.output<float>() + index * 2 * p.channels;
    means[channel] = *first + shift;
    means[p.channels + channel] = square - shift * sum;
  }
};

inline void moments_of_runs(const ChannelMomentsParams& p, const Launch& launch) {
  start<MomentsOfRuns>(p, p.batch * p.runs() * ceil_div(p.channels, kRun), launch);
}

/// A warp takes a group.
struct StandardizersOfGroups : Warp {
  static QUANTC_GPU void run(const ChannelMomentsParams& p, const Buffers& buffers, int group) {
    const int size = p.channels / p.groups;
    const float* moments = p.moments_of(buffers.input<float>(0), group);
    GroupSums sums{moments[0]};
    for (int i = member(); i < p.runs() * size; i += kWarpThreads)
      sums.add(p, moments, i / size, i % size);
    sums.sum = sum(sums.sum);
    sums.squares = sum(sums.squares);
    const Standardizer standard = sums.standardizer(p);
    for (int c = group * size + member(); c < (group + 1) * size; c += kWarpThreads) {
      buffers.output<float>(0)[c] = standard.mean;
      buffers.output<float>(1)[c] = standard.factor;
    }
  }
};

inline void standardizers_of_groups(const ChannelMomentsParams& p, const Launch& launch) {
  start<StandardizersOfGroups>(p, p.batch * p.groups, launch);
}

}  // namespace QUANTC_KERNELS::cuda
