#include "kernels/integer/winograd.h"

#include <cmath>

#include "codegen/layers/packing.h"

namespace quantc {
namespace {

using kernels::ceil_div;
using kernels::round_up;

int padded_channels(const Convolution& conv, const kernels::Tile& tile) {
  return round_up(conv.window.channels, 2 * tile.lanes);
}

template <class Form>
bool is_exact(const Convolution& conv) {
  for (int filter = 0; filter < conv.filters(); ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    if (UINT8_MAX * std::max(sums.positive, sums.negative) >= kernels::kSumLimit<Form>)
      return false;
  }
  return true;
}

/// A band's transformed operands should stay in the second-level cache.
template <class Form>
int count_patch_bands(const Convolution& conv, const kernels::Tile& tile, const Caches& caches,
                      BandSize size) {
  const int patches = kernels::PatchGrid<Form>{conv.window}.count();
  const int patch_bytes = Form::kInputs * Form::kInputs * padded_channels(conv, tile) * 2;
  const int tiles = std::clamp(caches.second * 3 / 8 / (patch_bytes * tile.rows), 3, 4);
  const double wanted = patches / (size.factor * tiles * tile.rows);
  return even_bands(static_cast<int>(std::lrint(wanted)), patches);
}

template <class Form>
double winograd_cycles(const Convolution& conv, const Multiplier& wide, const Caches& caches,
                       int width) {
  /// Transforming one position of a patch, for a vector of input or output channels.
  constexpr double kTransformCycles = 3.5;
  /// The sums are a ninth as long as a direct method's, and pass through memory.
  constexpr double kShortSums = 1.15;
  /// Each band reads the weights anew, from the last cache if they outgrow the second.
  constexpr double kReadingAgain = 0.7;
  constexpr int kPositions = Form::kInputs * Form::kInputs;
  const double patches = kernels::PatchGrid<Form>{conv.window}.count();
  const double channels = padded_channels(conv, wide.tile);
  const double filters = round_up(conv.filters(), width);
  const int vectors = width / wide.tile.lanes;
  const double narrowness = 1 + 0.04 * (wide.tile.vectors - vectors);
  const int bands = count_patch_bands<Form>(conv, wide.tile, caches, kBandSizes[0]);
  const bool fits = 2 * kPositions * channels * filters <= caches.second;
  const double reads = fits ? 1 : 1 + kReadingAgain * (bands - 1);
  const double per_weight = std::max(kShortSums * patches / wide.macs_per_cycle,
                                     2 * reads * caches.cycles_per_weight_byte);
  return kPositions * (channels * filters * per_weight * narrowness +
                       patches * (channels + filters) * kTransformCycles / wide.tile.lanes);
}

template <class Form>
LayerKernel plan_form(const Convolution& conv, const Multiplier& wide, const Caches& caches,
                      int width, BandSize size, Plan& plan) {
  constexpr int kPositions = Form::kInputs * Form::kInputs;
  const kernels::Tile& tile = wide.tile;
  const int patches = kernels::PatchGrid<Form>{conv.window}.count();
  kernels::WinogradParams p{};
  p.window = conv.window;
  p.epilogue = conv.epilogue;
  p.input_step = conv.input_step;
  p.padded_channels = padded_channels(conv, tile);
  p.blocks = ceil_div(conv.filters(), width);
  const int bands = count_patch_bands<Form>(conv, tile, caches, size);
  // Tasks of one band on different threads each transform its input.
  constexpr int kEnoughBands = 16;
  p.tasks_per_band = bands >= kEnoughBands ? 1 : tasks_per_band(conv.macs(), bands, p.blocks);
  const int band_patches = ceil_div(patches, bands);
  // Odd numbers of cache lines spread what is read together over the cache sets.
  const auto odd_lines = [](int count, int per_line) {
    return (ceil_div(count, per_line) | 1) * per_line;
  };
  p.position_step = odd_lines(band_patches * p.padded_channels, kernels::kCacheLine / 2);
  p.sums_step = odd_lines(kPositions * width, kernels::kCacheLine / 4);
  p.sums_offset = kPositions * p.position_step * 2;

  const std::string form = fmt::format("Winograd<{}>", Form::kOutputs);
  const kernels::PackingParams packing{
      1, conv.filters(), 9, conv.window.channels, p.padded_channels / 2, width, 2};
  const Plan::Buffer transformed =
      plan.add_prepared(sizeof(int16_t) * kPositions * p.padded_channels * p.blocks * width);
  plan.add_step(
      conv.name,
      integer_kernel("winograd.h", fmt::format("winograd_weights<{}, {}>", wide.isa_type, form),
                     packing, p.blocks, packing.block_bytes()),
      {plan.add_constant(stored_weights(conv))}, {transformed});
  const std::string name = fmt::format("winograd<{}, {}, {}, {}>", wide.isa_type,
                                       conv.epilogue_type, form, width / tile.lanes);
  KernelCall call = integer_kernel("winograd.h", name, p, bands * p.tasks_per_band,
                                   p.sums_offset + sizeof(int32_t) * band_patches * p.sums_step);
  call.most_split = most_split(conv.macs(), call.tasks, patches / (tile.rows - 1) / bands);
  return {std::move(call), transformed, conv.filters(), p.blocks * width};
}

template <class Form>
void add_form(const Convolution& conv, const Multiplier& wide, const Caches& caches,
              Methods& methods) {
  if (!is_exact<Form>(conv)) return;
  for (int vectors = 2; vectors <= wide.tile.vectors; ++vectors) {
    const int width = vectors * wide.tile.lanes;
    for (const BandSize size : kBandSizes) {
      methods.push_back({fmt::format("winograd F({},3) {}x{}{}", Form::kOutputs, wide.tile.rows,
                                     width, size.suffix),
                         winograd_cycles<Form>(conv, wide, caches, width) * size.penalty(),
                         [=, &conv, &wide](Plan& plan) {
                           return plan_form<Form>(conv, wide, caches, width, size, plan);
                         },
                         fmt::format("exact F({},3)", Form::kOutputs)});
    }
  }
}

}  // namespace

Methods winograd_methods(const Convolution& conv, const Target& target) {
  const auto suits = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!target.wide || conv.groups != 1 || !suits(conv.window.y) || !suits(conv.window.x) ||
      copies_needed(conv) > 1)
    return {};
  Methods methods;
  add_form<kernels::Winograd<2>>(conv, *target.wide, target.caches, methods);
  add_form<kernels::Winograd<4>>(conv, *target.wide, target.caches, methods);
  return methods;
}

}  // namespace quantc
