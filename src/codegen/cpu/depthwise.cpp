#include "kernels/integer/depthwise.h"

#include <numeric>

#include "codegen/cpu/layers.h"

namespace quantc::codegen {
namespace {

using kernels::ceil_div;

/// How a filter is cut into groups of `depth` taps of one row.
struct TapGroups {
  int depth;
  int per_row;
  int per_copy;
  int copies;

  int count() const { return per_copy * copies; }
};

template <class Weight>
Address add_tap_weights(const Convolution& conv, const TapGroups& groups, int width,
                        Program& program) {
  const kernels::Window& w = conv.window;
  const std::vector<int8_t> stored = conv.stored_weights();
  std::vector<Weight> packed(static_cast<size_t>(kernels::round_up(w.channels, width)) *
                             groups.count() * groups.depth);
  auto weight = stored.begin();
  for (int channel = 0; channel < w.channels; ++channel) {
    for (int tap = 0; tap < groups.copies * w.taps(); ++tap) {
      const int column = tap % w.x.kernel;
      const int group = tap / w.x.kernel * groups.per_row + column / groups.depth;
      const int lane = (channel / width * groups.count() + group) * width + channel % width;
      packed[lane * groups.depth + column % groups.depth] = Weight{*weight++};
    }
  }
  return program.add_constant(packed);
}

}  // namespace

LayerCall lower_depthwise(Lowering& to, const LayerJob& job) {
  const Convolution& conv = job.conv;
  const kernels::Window& w = conv.window;
  const kernels::Tile& tile = job.kernel.multiplier.tile;
  const int width = job.kernel.columns;
  const int per_row = ceil_div(w.x.kernel, tile.depth);
  const TapGroups groups{tile.depth, per_row, per_row * w.y.kernel, conv.copies};

  kernels::DepthwiseParams p{};
  p.window = w;
  p.epilogue = job.epilogue;
  p.input_stride = conv.input_stride;
  p.tap_groups = groups.count();
  p.column_spacing = per_row > 1 ? std::gcd(w.x.stride, tile.depth * w.x.dilation) : w.x.stride;
  const int pixel_columns = w.x.stride / p.column_spacing;
  const int group_columns = tile.depth * w.x.dilation / p.column_spacing;
  p.columns = (w.x.output - 1) * pixel_columns + (per_row - 1) * group_columns + 1;
  // A block's staged rows should stay in the first-level cache, but neighbouring bands stage the
  // rows between them twice, so a band should not be low either.
  constexpr int kLeastBandRows = 4;
  const auto row_lanes = static_cast<int>(element_count(Shape{p.columns, width}));
  const int fitting =
      (to.backend.target().caches.first * 7 / 32 / row_lanes - w.y.extent(1)) / w.y.stride + 1;
  const auto rows = static_cast<int>(job.kernel.band * std::max(fitting, kLeastBandRows));
  p.bands = target::even_bands(ceil_div(w.y.output, rows), w.y.output);
  const int blocks = ceil_div(w.channels, width);
  p.tasks_per_band = tasks_per_band(conv.macs() * 8, w.batch * p.bands, blocks);

  const int band_rows = ceil_div(w.y.output, p.bands);
  const int64_t staged = element_count(Shape{w.y.extent(band_rows), row_lanes});
  std::vector<int32_t> windows(
      kernels::round_up(band_rows * w.x.output, kernels::kDepthwisePixels));
  for (int i = 0; i < band_rows * w.x.output; ++i)
    windows[i] = i / w.x.output * w.y.stride * row_lanes + i % w.x.output * pixel_columns * width;
  std::vector<int32_t> offsets(groups.count());
  for (int i = 0; i < groups.count(); ++i)
    offsets[i] = i % groups.per_copy / per_row * w.y.dilation * row_lanes +
                 i % per_row * group_columns * width;

  const int fresh = w.x.dilation == 1 ? std::min(p.column_spacing, tile.depth) : tile.depth;
  const CppName name("depthwise", job.kernel.multiplier.isa_type, epilogue_type(to, *conv.layer),
                     job.kernel.vectors(), fresh);
  KernelCall call = to.kernel("depthwise.h", name, p, w.batch * p.bands * p.tasks_per_band,
                              sizeof(int32_t) * staged);
  call.tables = {Tensor::list(windows), Tensor::list(offsets)};
  return {std::move(call),
          tile.widens() ? add_tap_weights<int16_t>(conv, groups, width, to.program)
                        : add_tap_weights<int8_t>(conv, groups, width, to.program),
          w.channels, blocks * width};
}

}  // namespace quantc::codegen
