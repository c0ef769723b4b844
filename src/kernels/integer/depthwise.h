#pragma once

#include "kernels/common/window.h"
#include "kernels/integer/epilogue.h"

namespace QUANTC_KERNELS {

/// A convolution with one filter per channel, so lanes are channels. Weights are 16-bit, as
/// [block][tap][channel of block]. Scratch holds a pointer per tap.
struct DepthwiseParams {
  Window window;
  EpilogueParams epilogue;
};

/// A pixel of the input's zero point.
enum DepthwiseTable { kZeroPixel = kFirstTable };

template <class Tail, int Vectors>
void depthwise(const DepthwiseParams& p, const Task& task) {
  using Isa = typename Tail::Isa;
  constexpr int kWidth = Vectors * Isa::kLanes;
  const Window w = p.window;
  const Tail tail(p.epilogue, task);
  auto* taps = task.scratch_as<const uint8_t*>();
  for_each_output_pixel(
      w, task.share(w.batch * w.y.output), [&](int pixel, int image, int y, int x) {
        const uint8_t* input = task.input<uint8_t>(kData) + image * w.input_pixels() * w.channels;
        for (int i = 0, tap = 0; i < w.y.kernel; ++i) {
          for (int j = 0; j < w.x.kernel; ++j, ++tap) {
            const int row = w.y.source(y, i);
            const int column = w.x.source(x, j);
            taps[tap] = w.y.inside(row) && w.x.inside(column)
                            ? input + (row * w.x.input + column) * w.channels
                            : task.input<uint8_t>(kZeroPixel);
          }
        }
        const auto* weights = task.input<int16_t>(kWeights);
        for (int channel = 0; channel < w.channels; channel += kWidth) {
          const ChannelBlock block{channel, channel, w.channels - channel};
          typename Isa::Int sums[Vectors];
          QUANTC_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] = tail.bias(block, v);
          for (int tap = 0; tap < w.taps(); ++tap) {
            // The upper half of each code's lane is zero, so a pair's dot is the one product.
            QUANTC_UNROLL for (int v = 0; v < Vectors; ++v, weights += Isa::kLanes) {
              sums[v] =
                  Isa::dot_pairs(sums[v], Isa::load_bytes(taps[tap] + channel + v * Isa::kLanes),
                                 Isa::load_shorts(weights));
            }
          }
          tail.finish(sums, block, pixel);
        }
      });
}

}  // namespace QUANTC_KERNELS
