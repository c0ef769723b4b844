#pragma once

#include "kernels/integer/conv.h"

// With one vector of filters, a direct tile loads an operand for every product, and waits for the
// loads. Here a tile is part of one row, and an operand serves every window that holds it.

namespace QUANTC_KERNELS {

template <class Isa, class Tail, int Taps, int Channels>
__attribute__((noinline)) void sliding_row(const ConvBlock<Isa, Tail>& shared_block, Range pixels) {
  constexpr int kDepth = Isa::kTile.depth;
  constexpr int kStepBytes = Isa::kLanes * kDepth;
  constexpr int kTapBytes = Channels / kDepth * kStepBytes;
  const ConvBlock<Isa, Tail> block = shared_block;
  for (ptrdiff_t first = pixels.begin; first < pixels.end; first += kSlidingPixels) {
    typename Isa::Int sums[kSlidingPixels][1];
    QUANTC_UNROLL for (auto& sum : sums) sum[0] = block.tail.bias(block.channels, 0);
    const int8_t* weights = block.weights;
    for (int segment = 0; segment < block.segments; ++segment, weights += (Taps - 1) * kTapBytes) {
      const auto* operands =
          block.operands + block.pixel_offsets[first] + block.segment_offsets[segment];
      for (int channel = 0; channel < Channels; channel += kDepth, weights += kStepBytes) {
        decltype(Isa::load_weights(weights)) taps[Taps];
        QUANTC_UNROLL for (int tap = 0; tap < Taps; ++tap) taps[tap] =
            Isa::load_weights(weights + tap * kTapBytes);
        QUANTC_UNROLL for (int x = 0; x < kSlidingPixels + Taps - 1; ++x) {
          const auto spread = Isa::spread(operands + x * Channels + channel);
          QUANTC_UNROLL for (int tap = 0; tap < Taps; ++tap) {
            if (x >= tap && x - tap < kSlidingPixels)
              sums[x - tap][0] = Isa::dot(sums[x - tap][0], spread, taps[tap]);
          }
        }
      }
    }
    block.tail.finish(sums, block.channels, block.first_pixel + first, pixels.end - first);
  }
}

/// For a layer of one group at stride 1 along x, whose `Channels` are whole steps.
template <class Isa, class Tail, int Taps, int Channels, class In = uint8_t>
void sliding_conv(const ConvParams& p, const Task& task) {
  const int width = p.window.x.output;
  for_each_block<Isa, Tail, 1, void, In>(
      p, task, [&](const ConvBlock<Isa, Tail>& block, ptrdiff_t /*block_bytes*/, int pixels) {
        for (int first = 0; first < pixels; first += width)
          sliding_row<Isa, Tail, Taps, Channels>(block, {first, first + width});
      });
}

}  // namespace QUANTC_KERNELS
