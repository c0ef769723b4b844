#pragma once

#include "kernels/cuda/epilogue.h"
#include "kernels/cuda/prologue.h"

namespace QUANTC_KERNELS::cuda {

/// For layers whose pixels have no alignment, or whose groups would waste a tile. A thread has one
/// pixel and one run of filters. The weights are [group][step][filter][4].
template <class Out, class Prologue>
struct Dp4aConv : Kernel<> {
  static QUANTC_GPU uint32_t load_four(const uint8_t* from) {
    if (is_aligned_for<uint32_t>(from)) return load_aligned<uint32_t>(from);
    return pick_bytes(pick_bytes(from[0], from[1], 0x40), pick_bytes(from[2], from[3], 0x40),
                      0x5410);
  }

  static QUANTC_GPU void run(const LayerParams& p, const Buffers& buffers, int item) {
    const auto [rest, block] = p.filter_blocks.divide(item);
    const auto [pixel, group] = p.groups.divide(rest);
    const uint8_t* input = buffers.input<uint8_t>(kData) + group * p.group_channels;
    const uint32_t* weights = buffers.input<uint32_t>(kWeights) +
                              ptrdiff_t{group} * p.steps * p.padded_filters + block * kRun;
    const Position corner = p.patches.corner(pixel);
    Run<uint32_t> sums{};
    for (int tap = 0; tap * p.tap_length.value() < 4 * p.steps; ++tap) {
      const uint8_t* source =
          p.patches.source(input, buffers.input<uint8_t>(kPadding), corner, p.patches.tap(tap));
      for (int channel = 0; channel < p.group_channels; channel += 4) {
        Words<1> quantized{{load_four(source + channel)}};
        if constexpr (!std::is_void_v<Prologue>)
          quantized = through<Prologue>(p, buffers, pixel, channel, quantized);
        const auto factors = load_aligned<Run<uint32_t>>(weights);
        QUANTC_UNROLL for (int i = 0; i < kRun; ++i) sums.at[i] =
            dp4a(quantized.at[0], factors.at[i], sums.at[i]);
        weights += p.padded_filters;
      }
    }
    Epilogue<Out, 1>::apply(
        p, buffers, group, block * kRun, [only = pixel](int /*row*/) { return only; },
        [&](int /*row*/, int i) { return sums.at[i]; });
  }
};

template <class Out, class Prologue = void>
void dp4a_conv(const LayerParams& p, const Launch& launch) {
  start<Dp4aConv<Out, Prologue>>(p, launch.step.tasks, launch);
}

}  // namespace QUANTC_KERNELS::cuda
