#include "target/cost.h"

#include <algorithm>
#include <cmath>

#include "kernels/integer/matrix_conv.h"
#include "kernels/integer/winograd.h"

namespace quantc::target {
namespace {

using Family = LayerKernel::Family;
using kernels::ceil_div;
using kernels::kMatrixSide;
using kernels::round_up;

double packed_bytes(const kernels::PackingParams& packing) {
  return static_cast<double>(packing.blocks() * packing.block_bytes());
}

double matrix_cycles(const LayerShape& layer, const LayerKernel& kernel, const Caches& caches) {
  const kernels::PackingParams packing = direct_packing(layer, kernel);
  const kernels::Window& w = layer.window;
  // Only a strip of 1x1 windows is always full, and a multiply takes as long with fewer steps.
  const int row =
      std::min(w.x.extent(w.x.output) * w.y.stride / w.x.stride, round_up(w.x.output, kMatrixSide));
  const double windows =
      round_up(w.taps() == 1 ? layer.pixels() : w.batch * w.y.output * row, kMatrixSide);
  const double depth = static_cast<double>(packing.segments) * packing.depth *
                       round_up(packing.segment_steps, kMatrixSide);
  // A narrow block writes half lines; a wide one of deep filters is fetched too far ahead.
  constexpr int kDeep = 4096;
  const bool is_wide = kernel.vectors() == kernel.multiplier.tile.vectors;
  const double penalty = is_wide == (depth < kDeep) ? 1 : 1.1;
  const double columns = penalty * packing.blocks() * packing.width;
  // Sums go through memory, which vector kernels are spared.
  constexpr double kCyclesPerSum = 0.12;
  return std::max(windows * columns * (depth / kernel.multiplier.macs_per_cycle + kCyclesPerSum),
                  penalty * packed_bytes(packing) * caches.cycles_per_weight_byte);
}

/// A narrow tile loads more operands for each product, and has fewer sums in flight.
double narrowness(const LayerKernel& kernel) {
  return kernel.vectors() == 1 ? 1.6
                               : 1 + 0.04 * (kernel.multiplier.tile.vectors - kernel.vectors());
}

double direct_cycles(const LayerShape& layer, const LayerKernel& kernel, const Caches& caches) {
  if (kernel.multiplier.tile.is_matrix()) return matrix_cycles(layer, kernel, caches);
  const double weights = packed_bytes(direct_packing(layer, kernel));
  return std::max(weights * layer.pixels() * narrowness(kernel) / kernel.multiplier.macs_per_cycle,
                  weights * narrowness(kernel) * caches.cycles_per_weight_byte);
}

double depthwise_cycles(const LayerShape& layer, const LayerKernel& kernel) {
  const kernels::Window& w = layer.window;
  const int multiplies = w.y.kernel * ceil_div(w.x.kernel, kernel.multiplier.tile.depth);
  // Each block costs about as much again as half a vector.
  return ceil_div(layer.groups, kernel.columns) * (kernel.vectors() + 0.5) * multiplies *
         layer.pixels();
}

int patch_positions(const LayerKernel& kernel) { return (kernel.patch + 2) * (kernel.patch + 2); }

double winograd_cycles(const LayerShape& layer, const LayerKernel& kernel, const Caches& caches) {
  /// Transforming one position of a patch, for a vector of input or output channels.
  constexpr double kTransformCycles = 3.5;
  /// The sums are a ninth as long as a direct kernel's, and pass through memory.
  constexpr double kShortSums = 1.15;
  /// Each band reads the weights anew, from the last cache if they outgrow the second.
  constexpr double kReadingAgain = 0.7;
  const Multiplier& wide = kernel.multiplier;
  const int positions = patch_positions(kernel);
  const int patches = kernels::winograd_patches(layer.window, kernel.patch);
  const int bands = kernels::winograd_bands(patches, winograd_band_size(layer, kernel, caches));
  const double channels = winograd_channels(layer, kernel);
  const double filters = round_up(layer.filters, kernel.columns);
  const bool fits = 2 * positions * channels * filters <= caches.second;
  const double reads = fits ? 1 : 1 + kReadingAgain * (bands - 1);
  const double per_weight = std::max(kShortSums * patches / wide.macs_per_cycle,
                                     2 * reads * caches.cycles_per_weight_byte);
  return positions * (channels * filters * per_weight * narrowness(kernel) +
                      patches * (channels + filters) * kTransformCycles / wide.tile.lanes);
}

bool suits_winograd(const LayerShape& layer) {
  const auto suits = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return layer.groups == 1 && layer.copies == 1 && suits(layer.window.y) && suits(layer.window.x);
}

double moved_elements(const LayerShape& layer) {
  const kernels::Window& w = layer.window;
  return static_cast<double>(int64_t{w.batch} * w.input_pixels() * w.channels +
                             int64_t{layer.pixels()} * layer.filters);
}

}  // namespace

Candidates processor_candidates(const LayerShape& layer, const Target& target) {
  Candidates candidates;
  const auto add = [&](Family family, const Multiplier& multiplier, int least, int patch) {
    const kernels::Tile& tile = multiplier.tile;
    for (int vectors = least; vectors <= tile.vectors; vectors += multiplier.vector_multiple) {
      LayerKernel kernel{family, tile.rows, vectors * tile.lanes, multiplier, patch};
      const double cycles = family == Family::kDepthwise ? depthwise_cycles(layer, kernel)
                            : family == Family::kDirect
                                ? direct_cycles(layer, kernel, target.caches)
                                : winograd_cycles(layer, kernel, target.caches);
      for (const double band : {1.0, 0.5, 2.0}) {
        kernel.band = band;
        candidates.push_back({kernel, band == 1 ? cycles : 1.05 * cycles});
      }
    }
  };
  if (layer.is_depthwise()) {
    add(Family::kDepthwise, target.multipliers.front(), 1, 0);
    return candidates;
  }
  for (const Multiplier& multiplier : target.multipliers)
    add(Family::kDirect, multiplier, multiplier.vector_multiple, 0);
  if (target.wide && suits_winograd(layer)) {
    for (const int patch : {2, 4}) add(Family::kWinograd, *target.wide, 2, patch);
  }
  return candidates;
}

double int8_cycles(const LayerShape& layer, const Target& target) {
  /// Staging or finishing a vector of them.
  constexpr double kCyclesPerVector = 2;
  Candidates candidates = processor_candidates(layer, target);
  std::erase_if(candidates,
                [](const Candidate& c) { return c.kernel.multiplier.tile.int16_run > 0; });
  return std::ranges::min(candidates, {}, &Candidate::cycles).cycles +
         kCyclesPerVector * moved_elements(layer) / target.tile().lanes;
}

double widening_cycles(const LayerShape& layer, const Target& target) {
  /// For a vector of the first pass's sums to go to memory, and to be joined with the second's.
  constexpr double kCyclesPerVector = 3;
  return int8_cycles(layer, target) +
         kCyclesPerVector * moved_elements(layer) / target.tile().lanes;
}

double float_cycles(const LayerShape& layer, const Target& target) {
  // Fitted to MobileNetV2's layers on AVX2.
  constexpr double kConverting = 2.3;  // each element
  constexpr double kGathering = 6;     // each operand of a window
  constexpr double kDepthwiseMac = 0.4;
  constexpr double kDepthwiseRow = 28;  // for each tap
  const kernels::Window& w = layer.window;
  const auto macs = static_cast<double>(layer.macs());
  const double converting = kConverting * moved_elements(layer);
  if (layer.is_depthwise()) return converting + macs * (kDepthwiseMac + kDepthwiseRow / w.x.output);
  const double gathering = w.taps() > 1 ? kGathering * macs / layer.group_filters() : 0;
  const double weight_bytes = 4.0 * layer.filters * layer.depth();
  return converting + gathering +
         std::max(macs / target.tile().lanes, weight_bytes * target.caches.cycles_per_weight_byte);
}

kernels::PackingParams direct_packing(const LayerShape& layer, const LayerKernel& kernel) {
  const kernels::Tile& tile = kernel.multiplier.tile;
  const int length = layer.segment_taps() * layer.group_channels();
  const int steps = ceil_div(length, tile.depth);
  return {layer.groups,
          layer.group_filters(),
          layer.copies * layer.window.taps() / layer.segment_taps(),
          length,
          round_up(steps, tile.is_matrix() ? kernels::steps_at_once(steps) : tile.step_multiple()),
          kernel.columns,
          tile.depth};
}

int winograd_channels(const LayerShape& layer, const LayerKernel& kernel) {
  return round_up(layer.window.channels, 2 * kernel.multiplier.tile.lanes);
}

/// A band's transformed operands should stay in the second-level cache.
float winograd_band_size(const LayerShape& layer, const LayerKernel& kernel, const Caches& caches) {
  const int patch_bytes = patch_positions(kernel) * winograd_channels(layer, kernel) * 2;
  const int tiles = std::clamp(caches.second * 3 / 8 / (patch_bytes * kernel.rows), 3, 4);
  return static_cast<float>(kernel.band * tiles * kernel.rows);
}

}  // namespace quantc::target
