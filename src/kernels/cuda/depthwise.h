#pragma once

#include "kernels/cuda/epilogue.h"

namespace QUANTC_KERNELS::cuda {

/// A thread has one run of channels of `Pixels` adjacent pixels. A step is four taps, which are
/// transposed so that one dp4a takes them all. The weights are [step][channel][4].
template <int Pixels, class Out>
struct Depthwise : Kernel<> {
  static QUANTC_GPU void add_taps(Run<uint32_t>& sums, const ByteRun (&taps)[4],
                                  const Run<uint32_t>& weights) {
    QUANTC_UNROLL for (int i = 0; i < kRun; i += 2) {
      const uint32_t two_channels = i % 4 == 0 ? 0x5140 : 0x7362;
      const uint32_t early =
          pick_bytes(taps[0].words.at[i / 4], taps[1].words.at[i / 4], two_channels);
      const uint32_t late =
          pick_bytes(taps[2].words.at[i / 4], taps[3].words.at[i / 4], two_channels);
      sums.at[i] = dp4a(pick_bytes(early, late, 0x5410), weights.at[i], sums.at[i]);
      sums.at[i + 1] = dp4a(pick_bytes(early, late, 0x7632), weights.at[i + 1], sums.at[i + 1]);
    }
  }

  static QUANTC_GPU void run(const LayerParams& p, const Buffers& buffers, int item) {
    const auto [pixel_block, block] = p.filter_blocks.divide(item);
    const int channel = block * kRun;
    const int first = pixel_block * Pixels;
    const uint8_t* input = buffers.input<uint8_t>(kData) + channel;
    const auto* padding = buffers.input<uint8_t>(kPadding);
    Position corners[Pixels];
    QUANTC_UNROLL for (int i = 0; i < Pixels; ++i) corners[i] = p.patches.corner(first + i);
    Run<uint32_t> sums[Pixels] = {};
    for (int step = 0; step < p.steps; ++step) {
      const auto weights = load_aligned<Run<uint32_t>>(buffers.input<uint32_t>(kWeights) +
                                                       step * p.padded_filters + channel);
      Position taps[4];
      QUANTC_UNROLL for (int t = 0; t < 4; ++t) taps[t] = p.patches.tap(4 * step + t);
      QUANTC_UNROLL for (int i = 0; i < Pixels; ++i) {
        ByteRun quantized[4];
        QUANTC_UNROLL for (int t = 0; t < 4; ++t) quantized[t] =
            ByteRun::load(p.patches.source(input, padding, corners[i], taps[t]));
        add_taps(sums[i], quantized, weights);
      }
    }
    Epilogue<Out, Pixels>::apply(
        p, buffers, 0, channel, [&](int row) { return first + row; },
        [&](int row, int i) { return sums[row].at[i]; });
  }
};

template <int Pixels, class Out>
void depthwise(const LayerParams& p, const Launch& launch) {
  start<Depthwise<Pixels, Out>>(p, launch.step.tasks, launch);
}

}  // namespace QUANTC_KERNELS::cuda
