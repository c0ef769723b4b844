#include "codegen/layers/strips.h"

namespace quantc {

using kernels::kMatrixSide;

Strips cut_into_strips(std::span<const int32_t> pixel_offsets, int pitch) {
  Strips strips{{0}, {}};
  for (int pixel = 0; pixel < std::ssize(pixel_offsets); ++pixel) {
    int distance = pixel_offsets[pixel] - pixel_offsets[strips.starts.back()];
    if (distance % pitch != 0 || distance / pitch >= kMatrixSide) {
      strips.starts.push_back(pixel);
      distance = 0;
    }
    const bool is_second = strips.starts.size() % 2 == 0;
    strips.pixel_rows.push_back((is_second ? kMatrixSide : 0) + distance / pitch);
  }
  strips.starts.push_back(static_cast<int32_t>(pixel_offsets.size()));
  return strips;
}

bool lies_in_strips(const Convolution& conv) {
  // A partial strip would read past the input's end, and rows this far apart share cache sets.
  constexpr int kCrowdedStep = 1024;
  return conv.window.batch * conv.window.output_pixels() % kMatrixSide == 0 &&
         conv.input_step % kCrowdedStep != 0;
}

double matrix_cycles(const Convolution& conv, const Multiplier& multiplier,
                     const kernels::PackingParams& packing, const Caches& caches) {
  const kernels::Window& w = conv.window;
  const int pixels = w.batch * w.output_pixels();
  // Only a strip of 1x1 windows is always full, and a multiply takes as long with fewer steps.
  const int row = std::min(w.x.extent(w.x.output) * w.y.stride / w.x.stride,
                           kernels::round_up(w.x.output, kMatrixSide));
  const double windows =
      kernels::round_up(w.taps() == 1 ? pixels : w.batch * w.y.output * row, kMatrixSide);
  const double depth = static_cast<double>(packing.segments) * packing.depth *
                       kernels::round_up(packing.segment_steps, kMatrixSide);
  // A narrow block writes half lines; a wide one of deep filters is fetched too far ahead.
  constexpr int kDeep = 4096;
  const bool is_wide = packing.width == multiplier.tile.vectors * kMatrixSide;
  const double penalty = is_wide == (depth < kDeep) ? 1 : 1.1;
  const double columns = penalty * packing.blocks() * packing.width;
  // Sums go through memory, which vector kernels are spared.
  constexpr double kCyclesPerSum = 0.12;
  return std::max(windows * columns * (depth / multiplier.macs_per_cycle + kCyclesPerSum),
                  penalty * static_cast<double>(packing.blocks() * packing.block_bytes()) *
                      caches.cycles_per_weight_byte);
}

}  // namespace quantc
