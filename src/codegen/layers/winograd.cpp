#include "kernels/integer/winograd.h"

#include "codegen/layers/packing.h"

namespace quantc {
namespace {

using kernels::ceil_div;
using kernels::round_up;

// Costs in multiply-adds' worth of time.
/// A byte of weights from main memory; prefetching hides it behind the multiplies, if they last.
constexpr int64_t kWeightByteCost = 6;
/// Transforming one position of a patch, for one input or output channel.
constexpr int64_t kTransformCost = 12;

/// A band's transformed operands should stay in the second-level cache.
constexpr int kTransformedBandBytes = 192 << 10;

int block_width(const kernels::Tile& tile) { return tile.vectors * tile.lanes; }
int padded_channels(const Convolution& conv, const kernels::Tile& tile) {
  return round_up(conv.window.channels, 2 * tile.lanes);
}

/// None if the sums could outgrow what the form computes exactly.
template <class Form>
std::optional<int64_t> cost(const Convolution& conv, const kernels::Tile& tile) {
  for (int filter = 0; filter < conv.filters(); ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    if (UINT8_MAX * std::max(sums.positive, sums.negative) >= kernels::kSumLimit<Form>)
      return std::nullopt;
  }
  constexpr int64_t kPositions = Form::kInputs * Form::kInputs;
  const int64_t patches = kernels::PatchGrid<Form>{conv.window}.count();
  const int64_t channels = padded_channels(conv, tile);
  const int64_t filters = round_up(conv.filters(), block_width(tile));
  return kPositions * (channels * filters * std::max(patches, 2 * kWeightByteCost) +
                       patches * (channels + filters) * kTransformCost);
}

template <class Form>
LayerKernel plan_form(const Convolution& conv, const kernels::Tile& tile, Plan& plan) {
  constexpr int kPositions = Form::kInputs * Form::kInputs;
  const int width = block_width(tile);
  const int patches = kernels::PatchGrid<Form>{conv.window}.count();
  kernels::WinogradParams p{};
  p.window = conv.window;
  p.epilogue = conv.epilogue;
  p.input_step = conv.input_step;
  p.padded_channels = padded_channels(conv, tile);
  p.blocks = ceil_div(conv.filters(), width);
  const int band_tiles =
      std::clamp(kTransformedBandBytes / (kPositions * p.padded_channels * 2 * tile.rows), 3, 4);
  p.bands = ceil_div(patches, band_tiles * tile.rows);
  p.tasks_per_band = p.bands >= 8 ? 1 : tasks_per_band(conv.macs(), p.bands, p.blocks);
  const int band_patches = ceil_div(patches, p.bands);
  // An odd number of cache lines spreads a patch's positions over the cache sets.
  constexpr int kLine = kernels::kCacheLine / sizeof(int16_t);
  p.position_step = (ceil_div(band_patches * p.padded_channels, kLine) | 1) * kLine;
  p.sums_offset = kPositions * p.position_step * 2;

  const std::string form = fmt::format("Winograd<{}>", Form::kOutputs);
  const Plan::Buffer stored = plan.add_constant(
      pack_weights(conv, {width, tile.depth, 1, p.padded_channels / tile.depth, 1}));
  const Plan::Buffer transformed =
      plan.add_prepared(sizeof(int16_t) * kPositions * p.padded_channels * p.blocks * width);
  plan.add_step(
      conv.name,
      integer_kernel("winograd.h", fmt::format("winograd_weights<Isa, {}>", form), p, p.blocks),
      {stored}, {transformed});
  KernelCall call =
      integer_kernel("winograd.h", fmt::format("winograd<{}, {}>", conv.epilogue_type, form), p,
                     p.bands * p.tasks_per_band,
                     p.sums_offset + sizeof(int32_t) * band_patches * kPositions * width);
  return {std::move(call), transformed, conv.filters(), p.blocks * width};
}

}  // namespace

std::optional<LayerKernel> plan_winograd(const Convolution& conv, const Target& target,
                                         Plan& plan) {
  const auto suits = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!target.uses_winograd || conv.groups != 1 || !suits(conv.window.y) || !suits(conv.window.x) ||
      copies_needed(conv) > 1)
    return std::nullopt;
  const int64_t direct = conv.macs();
  const int64_t small = cost<kernels::Winograd<2>>(conv, target.tile).value_or(direct);
  const int64_t large = cost<kernels::Winograd<4>>(conv, target.tile).value_or(direct);
  if (std::min(small, large) >= direct) return std::nullopt;
  return large < small ? plan_form<kernels::Winograd<4>>(conv, target.tile, plan)
                       : plan_form<kernels::Winograd<2>>(conv, target.tile, plan);
}

}  // namespace quantc
