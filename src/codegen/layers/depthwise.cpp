#include "kernels/integer/depthwise.h"

#include <numeric>

#include "codegen/layers/packing.h"

namespace quantc {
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
Plan::Buffer add_tap_weights(const Convolution& conv, const TapGroups& groups, int width,
                             Plan& plan) {
  const kernels::Window& w = conv.window;
  const std::vector<int8_t> stored = stored_weights(conv);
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
  return plan.add_constant(packed);
}

/// With signed operands, safe weights are safe in any order, so they suit this layout too.
const Multiplier& depthwise_multiplier(const Convolution& conv, const Target& target) {
  const Multiplier& fastest = target.multipliers.back();
  const bool suits = fastest.tile.operand_offset != 0 &&
                     are_safe(stored_weights(conv), conv.window.taps(), fastest.tile);
  return suits ? fastest : target.multipliers.front();
}

LayerKernel plan_depthwise(const Convolution& conv, const Target& target, int vectors,
                           BandSize size, Plan& plan) {
  const kernels::Window& w = conv.window;
  const Multiplier& multiplier = depthwise_multiplier(conv, target);
  const kernels::Tile& tile = multiplier.tile;
  const int width = vectors * tile.lanes;
  const int per_row = ceil_div(w.x.kernel, tile.depth);
  const TapGroups groups{tile.depth, per_row, per_row * w.y.kernel, copies_needed(conv)};

  kernels::DepthwiseParams p{};
  p.window = w;
  p.epilogue = conv.epilogue;
  p.input_step = conv.input_step;
  p.tap_groups = groups.count();
  p.column_spacing = per_row > 1 ? std::gcd(w.x.stride, tile.depth * w.x.dilation) : w.x.stride;
  const int pixel_columns = w.x.stride / p.column_spacing;
  const int group_columns = tile.depth * w.x.dilation / p.column_spacing;
  p.columns = (w.x.output - 1) * pixel_columns + (per_row - 1) * group_columns + 1;
  // A block's staged rows should stay in the first-level cache, but neighbouring bands stage the
  // rows between them twice, so a band should not be low either.
  constexpr int kLeastBandRows = 4;
  const auto row_lanes = static_cast<int>(element_count(Shape{p.columns, width}));
  const int fitting = (target.caches.first * 7 / 32 / row_lanes - w.y.extent(1)) / w.y.stride + 1;
  const auto rows = static_cast<int>(size.factor * std::max(fitting, kLeastBandRows));
  p.bands = even_bands(ceil_div(w.y.output, rows), w.y.output);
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
  KernelCall call =
      integer_kernel("depthwise.h",
                     fmt::format("depthwise<{}, {}, {}, {}>", multiplier.isa_type,
                                 conv.epilogue_type, vectors, fresh),
                     p, w.batch * p.bands * p.tasks_per_band, sizeof(int32_t) * staged);
  call.tables = {Tensor::list(windows), Tensor::list(offsets)};
  return {std::move(call),
          tile.widens() ? add_tap_weights<int16_t>(conv, groups, width, plan)
                        : add_tap_weights<int8_t>(conv, groups, width, plan),
          w.channels, blocks * width, tile.operand_offset};
}

}  // namespace

Methods depthwise_methods(const Convolution& conv, const Target& target) {
  if (conv.groups == 1 || conv.group_channels() != 1 || conv.group_filters() != 1) return {};
  const kernels::Tile& tile = target.tile();
  Methods methods;
  for (int vectors = 1; vectors <= tile.vectors; ++vectors) {
    const int width = vectors * tile.lanes;
    // Each block costs about as much again as half a vector.
    const double cycles = ceil_div(conv.groups, width) * (vectors + 0.5);
    for (const BandSize size : kBandSizes) {
      methods.push_back({fmt::format("depthwise {}{}", width, size.suffix), cycles * size.penalty(),
                         [=, &conv, &target](Plan& plan) {
                           return plan_depthwise(conv, target, vectors, size, plan);
                         }});
    }
  }
  return methods;
}

}  // namespace quantc
