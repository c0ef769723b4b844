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
  const double pixels = layer.pixels() * (layer.skips_padding() ? layer.share_inside() : 1);
  return std::max(weights * pixels * narrowness(kernel) / kernel.multiplier.macs_per_cycle,
                  weights * narrowness(kernel) * caches.cycles_per_weight_byte);
}

/// Those of one vector of a window's sums.
double window_cycles(const kernels::Window& w, const Multiplier& multiplier) {
  const kernels::Tile& tile = multiplier.tile;
  return static_cast<double>(w.y.kernel * round_up(w.x.kernel, tile.depth) * tile.lanes) /
         multiplier.macs_per_cycle;
}

double depthwise_cycles(const LayerShape& layer, const LayerKernel& kernel) {
  constexpr double kStaging = 2;
  const kernels::Window& w = layer.window;
  // Each product loads its operands, and each block costs about as much again as half a vector.
  return ceil_div(layer.groups, kernel.columns) * (kernel.vectors() + 0.5) * layer.pixels() *
         (1.2 * window_cycles(w, kernel.multiplier) + kStaging * w.y.stride * w.x.stride);
}

double sliding_cycles(const LayerShape& layer, const LayerKernel& kernel) {
  constexpr double kSlide = 0.7;
  const kernels::Window& w = layer.window;
  const int rows = w.y.dilation * round_up(ceil_div(w.y.output, w.y.dilation), kernel.rows);
  const double slides =
      static_cast<double>(((kernel.rows - 1) * w.y.stride + w.y.kernel) * w.x.stride) / kernel.rows;
  return (window_cycles(w, kernel.multiplier) + kSlide * slides) *
         ceil_div(layer.groups, kernel.columns) * w.batch * rows * w.x.output;
}

bool suits_sliding(const LayerShape& layer) {
  constexpr int kLargestSide = 7;
  const auto suits = [](const kernels::WindowAxis& axis) {
    return axis.kernel <= kLargestSide && axis.stride <= 2 &&
           (axis.stride == 1 || axis.dilation == 1);
  };
  return layer.copies == 1 && suits(layer.window.y) && suits(layer.window.x);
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

void add_tiles(const LayerShape& layer, const Target& target, Family family,
               const Multiplier& multiplier, int least_vectors, int patch, Candidates& candidates) {
  const kernels::Tile& tile = multiplier.tile;
  for (int vectors = least_vectors; vectors <= tile.vectors;
       vectors += multiplier.vector_multiple) {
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
}

/// Only where one vector holds all filters, and 32 registers hold the tile.
void add_sliding_conv(const LayerShape& layer, const Multiplier& multiplier,
                      Candidates& candidates) {
  constexpr int kWidestWindow = 7;
  constexpr int kMostChannels = 128;
  constexpr double kNarrowness = 1.25;
  const kernels::Tile& tile = multiplier.tile;
  const kernels::WindowAxis& x = layer.window.x;
  if (tile.vectors <= 2 || tile.int16_run > 0 || tile.row_multiple() > 1 || tile.is_matrix() ||
      layer.filters > tile.lanes || layer.groups > 1 || layer.copies > 1 ||
      layer.window.channels % tile.depth != 0 || layer.window.channels > kMostChannels ||
      x.kernel < 2 || x.kernel > kWidestWindow || x.stride > 1 || x.dilation > 1)
    return;
  LayerKernel kernel{Family::kDirect, kernels::kSlidingPixels, tile.lanes, multiplier};
  kernel.slides = true;
  candidates.push_back({kernel, kNarrowness * packed_bytes(direct_packing(layer, kernel)) *
                                    layer.window.batch * layer.window.y.output *
                                    round_up(x.output, kernel.rows) / multiplier.macs_per_cycle});
}

/// The direct kernels or the sliding ones, which can both take words.
void add_candidates(const LayerShape& layer, const Target& target,
                    std::span<const Multiplier> multipliers, Candidates& candidates) {
  for (const Multiplier& multiplier : multipliers) {
    if (!layer.is_depthwise()) {
      add_tiles(layer, target, Family::kDirect, multiplier, multiplier.vector_multiple, 0,
                candidates);
      add_sliding_conv(layer, multiplier, candidates);
      continue;
    }
    // Taller strips need 32 registers, as the larger tiles do.
    const bool has_room = multiplier.tile.vectors > 2 && layer.window.y.stride == 1;
    for (const int rows : {4, 7, 8}) {
      const LayerKernel kernel{Family::kSliding, rows, multiplier.tile.lanes, multiplier};
      if (suits_sliding(layer) && (rows == 4 || has_room))
        candidates.push_back({kernel, sliding_cycles(layer, kernel)});
    }
  }
}

}  // namespace

Candidates processor_candidates(const LayerShape& layer, const Target& target) {
  Candidates candidates;
  const Multiplier& first = target.multipliers.front();
  add_candidates(layer, target,
                 layer.is_depthwise() ? std::span(&first, 1) : std::span(target.multipliers),
                 candidates);
  if (layer.is_depthwise()) add_tiles(layer, target, Family::kDepthwise, first, 1, 0, candidates);
  if (target.wide && suits_winograd(layer)) {
    for (const int patch : {2, 4})
      add_tiles(layer, target, Family::kWinograd, *target.wide, 2, patch, candidates);
  }
  if (!layer.is_wide) return candidates;

  /// For a vector to be split or staged once more, or for one of the first pass's sums to go to
  /// memory and be joined with the second's.
  constexpr double kSecondPass = 3;
  for (Candidate& one : candidates)
    one.cycles = 2 * one.cycles + kSecondPass * moved_elements(layer) / first.tile.lanes;
  // ARM's way multiplies by one lane's operands, so no depthwise layer can use it.
  const Multiplier* words = first.tile.widens() ? &first : target.wide ? &*target.wide : nullptr;
  if (words == nullptr || (layer.is_depthwise() && first.tile.operand_offset != 0))
    return candidates;
  const size_t two_passes = candidates.size();
  add_candidates(layer, target, {words, 1}, candidates);
  for (Candidate& one : std::span(candidates).subspan(two_passes)) one.kernel.takes_words = true;
  return candidates;
}

double int8_cycles(const LayerShape& layer, const Target& target) {
  /// Staging or finishing a vector of them.
  constexpr double kCyclesPerVector = 1.5;
  // Deeper filters' sums of 16-bit values may well not fit 32 bits.
  constexpr int kDeepestWords = 1536;
  Candidates candidates = processor_candidates(layer, target);
  std::erase_if(candidates, [&](const Candidate& c) {
    return c.kernel.multiplier.tile.int16_run > 0 ||
           (c.kernel.takes_words && layer.depth() > kDeepestWords);
  });
  return std::ranges::min(candidates, {}, &Candidate::cycles).cycles +
         kCyclesPerVector * moved_elements(layer) / target.tile().lanes;
}

double widening_cycles(LayerShape layer, const Target& target) {
  const double narrow = int8_cycles(layer, target);
  layer.is_wide = true;
  return std::max(0.0, int8_cycles(layer, target) - narrow);
}

double float_cycles(const LayerShape& layer, const Target& target) {
  // Fitted to MobileNetV2's layers on AVX2.
  constexpr double kConverting = 2.3;  // each element
  constexpr double kGathering = 6;     // each operand of a window
  constexpr double kDepthwiseMac = 0.4;
  const kernels::Window& w = layer.window;
  const auto macs = static_cast<double>(layer.macs());
  const double converting = kConverting * moved_elements(layer);
  if (layer.is_depthwise()) return converting + macs * kDepthwiseMac;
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
