#include "kernels/integer/depthwise.h"

#include <numeric>

#include "codegen/layers/layer.h"

namespace quantc {
namespace {

using kernels::ceil_div;

/// A block's staged rows should stay in the first-level cache, but neighbouring bands stage the
/// rows between them twice, so a band should not be low either.
constexpr int kStagedBytes = 28 << 10;
constexpr int kLeastBandRows = 4;

std::vector<int16_t> pack_pairs(const Convolution& conv, int width, int pairs) {
  const kernels::Window& w = conv.window;
  const int pairs_per_row = pairs / w.y.kernel;
  std::vector<int16_t> packed(static_cast<size_t>(kernels::round_up(w.channels, width)) * pairs *
                              2);
  for (int channel = 0; channel < w.channels; ++channel) {
    for (int tap = 0; tap < w.taps(); ++tap) {
      const int column = tap % w.x.kernel;
      const int pair = tap / w.x.kernel * pairs_per_row + column / 2;
      packed[((channel / width * pairs + pair) * width + channel % width) * 2 + column % 2] =
          conv.filter(channel)[tap];
    }
  }
  return packed;
}

}  // namespace

std::optional<LayerKernel> plan_depthwise(const Convolution& conv, const Target& target,
                                          Plan& plan) {
  const kernels::Window& w = conv.window;
  if (conv.groups == 1 || conv.group_channels() != 1 || conv.group_filters() != 1)
    return std::nullopt;
  const int vectors = vectors_for(w.channels, target.tile);
  const int width = vectors * target.tile.lanes;
  const int pairs_per_row = ceil_div(w.x.kernel, 2);

  kernels::DepthwiseParams p{};
  p.window = w;
  p.epilogue = conv.epilogue;
  p.input_step = conv.input_step;
  p.pairs = w.y.kernel * pairs_per_row;
  p.column_spacing = std::gcd(w.x.stride, 2 * w.x.dilation);
  const int pixel_columns = w.x.stride / p.column_spacing;
  const int pair_columns = 2 * w.x.dilation / p.column_spacing;
  p.columns = (w.x.output - 1) * pixel_columns + (pairs_per_row - 1) * pair_columns + 1;
  const auto row_lanes = static_cast<int>(element_count(Shape{p.columns, width}));
  const int fitting = (kStagedBytes / 4 / row_lanes - w.y.extent(1)) / w.y.stride + 1;
  p.bands = ceil_div(w.y.output, std::max(fitting, kLeastBandRows));
  const int blocks = ceil_div(w.channels, width);
  p.tasks_per_band = tasks_per_band(conv.macs() * 4, w.batch * p.bands, blocks);

  const int band_rows = ceil_div(w.y.output, p.bands);
  const int64_t staged = element_count(Shape{w.y.extent(band_rows), row_lanes});
  std::vector<int32_t> windows(
      kernels::round_up(band_rows * w.x.output, kernels::kDepthwisePixels));
  for (int i = 0; i < band_rows * w.x.output; ++i)
    windows[i] = i / w.x.output * w.y.stride * row_lanes + i % w.x.output * pixel_columns * width;
  std::vector<int32_t> pairs(p.pairs);
  for (int i = 0; i < p.pairs; ++i)
    pairs[i] =
        i / pairs_per_row * w.y.dilation * row_lanes + i % pairs_per_row * pair_columns * width;

  KernelCall call =
      integer_kernel("depthwise.h", fmt::format("depthwise<{}, {}>", conv.epilogue_type, vectors),
                     p, w.batch * p.bands * p.tasks_per_band, sizeof(int32_t) * staged);
  call.tables = {Tensor::list(windows), Tensor::list(pairs)};
  return LayerKernel{std::move(call), plan.add_constant(pack_pairs(conv, width, p.pairs)),
                     w.channels, blocks * width};
}

}  // namespace quantc
