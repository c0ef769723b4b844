#include "codegen/layers/packing.h"
#include "kernels/integer/conv.h"

namespace quantc {
namespace {

using kernels::ceil_div;
using kernels::ConvParams;
using kernels::Staging;

/// A band's operands are read once per block, so they should stay in the second-level cache. Each
/// band reads all the weights, so it should not be small either.
constexpr int kBandBytes = 96 << 10;
constexpr int kLeastBandPixels = 48;
constexpr int kMostBandPixels = 192;

Staging choose_staging(const kernels::Window& w, const kernels::Tile& tile) {
  const auto is_pointwise = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  if (!is_pointwise(w.y) || !is_pointwise(w.x)) return Staging::kRows;
  return tile.widens() || w.y.stride > 1 || w.x.stride > 1 ? Staging::kPixels : Staging::kNone;
}

int count_bands(const ConvParams& p, const kernels::Tile& tile) {
  const kernels::Window& w = p.window;
  const bool by_rows = p.staging == Staging::kRows;
  const int64_t pixel_bytes =
      int64_t{w.channels} * tile.operand_bytes() * (by_rows ? w.y.stride * w.x.stride : 1);
  const auto pixels = static_cast<int>(
      std::clamp<int64_t>(kBandBytes / pixel_bytes, kLeastBandPixels, kMostBandPixels));
  if (by_rows) return std::clamp(w.output_pixels() / pixels, 1, w.y.output);
  return std::max(1, w.batch * w.output_pixels() / pixels);
}

struct Offsets {
  std::vector<int32_t> pixels;
  std::vector<int32_t> segments;
  int64_t staged_operands;
};

Offsets find_offsets(const ConvParams& p, const Packing& packing, const kernels::Tile& tile) {
  const kernels::Window& w = p.window;
  const bool by_rows = p.staging == Staging::kRows;
  int band_pixels = 0;
  for (int band = 0; band < p.bands; ++band)
    band_pixels = std::max(band_pixels, p.band_pixels(band, tile.rows).size());
  const int width = w.x.extent(w.x.output);
  Offsets offsets{
      {},
      {},
      element_count(by_rows ? Shape{w.y.extent(band_pixels / w.x.output), width, w.channels}
                            : Shape{band_pixels, p.pixel_step})};
  for (int i = 0; i < band_pixels; ++i) {
    offsets.pixels.push_back(
        by_rows ? (i / w.x.output * w.y.stride * width + i % w.x.output * w.x.stride) * w.channels
                : i * p.pixel_step);
  }
  for (int copy = 0; copy < packing.copies; ++copy) {
    for (int tap = 0; tap < w.taps(); tap += packing.segment_taps) {
      offsets.segments.push_back(
          (tap / w.x.kernel * w.y.dilation * width + tap % w.x.kernel * w.x.dilation) * w.channels);
    }
  }
  return offsets;
}

}  // namespace

LayerKernel plan_direct(const Convolution& conv, const Target& target, Plan& plan) {
  const kernels::Tile& tile = target.tile;
  const kernels::Window& w = conv.window;
  const int vectors = vectors_for(conv.group_filters(), tile);
  const int segment_taps = conv.groups == 1 && w.x.dilation == 1 ? w.x.kernel : 1;
  const Packing packing{vectors * tile.lanes, tile.depth, segment_taps,
                        ceil_div(segment_taps * conv.group_channels(), tile.depth),
                        copies_needed(conv)};

  ConvParams p{};
  p.window = w;
  p.epilogue = conv.epilogue;
  p.input_step = conv.input_step;
  p.groups = conv.groups;
  p.blocks_per_group = ceil_div(conv.group_filters(), packing.width);
  p.segments = packing.copies * w.taps() / segment_taps;
  p.segment_steps = packing.segment_steps;
  p.staging = choose_staging(w, tile);
  // An odd number of cache lines keeps a tile's rows from competing for the same cache sets.
  const int line = static_cast<int>(kernels::kCacheLine) / tile.operand_bytes();
  p.pixel_step =
      p.staging == Staging::kPixels ? (ceil_div(w.channels, line) | 1) * line : conv.input_step;
  p.bands = count_bands(p, tile);
  const int all_bands = p.bands * (p.staging == Staging::kRows ? w.batch : 1);
  p.tasks_per_band = tasks_per_band(conv.macs(), all_bands, p.groups * p.blocks_per_group);

  const Offsets offsets = find_offsets(p, packing, tile);
  const size_t scratch = p.staging == Staging::kNone
                             ? 0
                             : static_cast<size_t>(offsets.staged_operands) * tile.operand_bytes() +
                                   kernels::kReadSlack;
  KernelCall call =
      integer_kernel("conv.h", fmt::format("conv<{}, {}>", conv.epilogue_type, vectors), p,
                     all_bands * p.tasks_per_band, scratch);
  call.tables = {Tensor::list(offsets.pixels), Tensor::list(offsets.segments)};
  return {std::move(call), plan.add_constant(pack_weights(conv, packing)), conv.group_filters(),
          p.blocks_per_group * packing.width};
}

}  // namespace quantc
