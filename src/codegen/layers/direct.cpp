#include "codegen/layers/packing.h"
#include "codegen/layers/strips.h"
#include "kernels/integer/conv.h"

namespace quantc {
namespace {

using kernels::ceil_div;
using kernels::ConvParams;
using kernels::Staging;

Staging choose_staging(const Convolution& conv, const kernels::Tile& tile) {
  const kernels::Window& w = conv.window;
  const auto is_pointwise = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  if (!is_pointwise(w.y) || !is_pointwise(w.x)) return Staging::kRows;
  const bool copies = tile.converts() || w.y.stride > 1 || w.x.stride > 1 ||
                      !conv.prologue_type.empty() || (tile.is_matrix() && !lies_in_strips(conv));
  return copies ? Staging::kPixels : Staging::kNone;
}

/// A band's operands are read once per block, so they should stay in the second-level cache. Each
/// band reads all the weights, so it should not be small either.
int count_bands(const ConvParams& p, const kernels::Tile& tile, const Caches& caches,
                BandSize size) {
  constexpr int kLeastPixels = 48;
  const kernels::Window& w = p.window;
  const bool by_rows = p.staging == Staging::kRows;
  const int most_pixels = tile.is_matrix() ? most_matrix_pixels(p.staging) : 192;
  const int64_t pixel_bytes =
      int64_t{w.channels} * tile.operand_bytes() * (by_rows ? w.y.stride * w.x.stride : 1);
  const auto fitting =
      std::clamp<int64_t>(caches.second / 5 / pixel_bytes, kLeastPixels, most_pixels);
  const auto pixels = static_cast<int>(size.factor * static_cast<double>(fitting));
  if (by_rows) return even_bands(w.output_pixels() / pixels, w.y.output);
  const int all = w.batch * w.output_pixels();
  return even_bands(all / pixels, ceil_div(all, tile.rows));
}

/// Adjacent taps in a segment: a kernel row, or one.
int segment_taps(const Convolution& conv) {
  return conv.groups == 1 && conv.window.x.dilation == 1 ? conv.window.x.kernel : 1;
}

kernels::PackingParams packing_for(const Convolution& conv, int copies, const kernels::Tile& tile,
                                   int vectors) {
  const int length = segment_taps(conv) * conv.group_channels();
  const int steps = ceil_div(length, tile.depth);
  return {conv.groups,
          conv.group_filters(),
          copies * conv.window.taps() / segment_taps(conv),
          length,
          kernels::round_up(
              steps, tile.is_matrix() ? kernels::steps_at_once(steps) : tile.step_multiple()),
          vectors * tile.lanes,
          tile.depth};
}

struct Offsets {
  std::vector<int32_t> pixels;
  std::vector<int32_t> segments;
  int64_t staged_operands;
};

Offsets find_offsets(const ConvParams& p, int segment_taps, const kernels::Tile& tile) {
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
  for (int segment = 0; segment < p.segments; ++segment) {
    const int tap = segment * segment_taps % w.taps();
    offsets.segments.push_back(
        (tap / w.x.kernel * w.y.dilation * width + tap % w.x.kernel * w.x.dilation) * w.channels);
  }
  return offsets;
}

LayerKernel plan_direct(const Convolution& conv, std::span<const int8_t> stored,
                        const Multiplier& multiplier, const kernels::PackingParams& packing,
                        const Caches& caches, BandSize size, Plan& plan) {
  const kernels::Tile& tile = multiplier.tile;
  const kernels::Window& w = conv.window;
  ConvParams p{};
  p.window = w;
  p.prologue = conv.prologue;
  p.epilogue = conv.epilogue;
  p.input_step = conv.input_step;
  p.groups = conv.groups;
  p.blocks_per_group = packing.blocks_per_group();
  p.segments = packing.segments;
  p.segment_steps = packing.segment_steps;
  p.staging = choose_staging(conv, tile);
  // An odd number of cache lines keeps a tile's rows from competing for the same cache sets.
  const int line = static_cast<int>(kernels::kCacheLine) / tile.operand_bytes();
  p.pixel_step =
      p.staging == Staging::kPixels ? (ceil_div(w.channels, line) | 1) * line : conv.input_step;
  p.bands = count_bands(p, tile, caches, size);
  const int64_t work = tile.is_matrix() ? conv.macs() / kMatrixSpeedup : conv.macs();
  const int all_bands = p.bands * (p.staging == Staging::kRows ? w.batch : 1);
  p.tasks_per_band = tasks_per_band(work, all_bands, packing.blocks());

  const Plan::Buffer packed = plan.add_prepared(packing.blocks() * packing.block_bytes());
  plan.add_step(conv.name,
                integer_kernel("packing.h", fmt::format("pack_weights<{}>", multiplier.isa_type),
                               packing, task_count(std::ssize(stored), packing.blocks())),
                {plan.add_constant({reinterpret_cast<const char*>(stored.data()), stored.size()})},
                {packed});

  Offsets offsets = find_offsets(p, segment_taps(conv), tile);
  if (tile.is_matrix())  // the last strip may reach past the last pixel
    offsets.staged_operands += int64_t{kernels::kMatrixSide} * kernels::strip_pitch(p);
  const size_t scratch = p.staging == Staging::kNone
                             ? 0
                             : static_cast<size_t>(offsets.staged_operands) * tile.operand_bytes() +
                                   kernels::kReadSlack;
  const std::string family = tile.is_matrix() ? "matrix_conv" : "conv";
  std::string name = fmt::format("{}<{}, {}, {}", family, multiplier.isa_type, conv.epilogue_type,
                                 packing.width / tile.lanes);
  if (!conv.prologue_type.empty()) name += ", " + conv.prologue_type;
  KernelCall call = integer_kernel(family + ".h", name + ">", p, p.tasks(), scratch);
  const int most_bands = p.staging == Staging::kRows
                             ? std::min(w.y.output, w.output_pixels() / tile.rows)
                             : w.batch * w.output_pixels() / (2 * tile.rows);
  call.most_split = most_split(work, p.tasks(), most_bands / p.bands);
  call.tables = {Tensor::list(offsets.pixels), Tensor::list(offsets.segments)};
  if (tile.is_matrix()) {
    const Strips strips = cut_into_strips(offsets.pixels, kernels::strip_pitch(p));
    call.tables.push_back(Tensor::list(strips.starts));
    call.tables.push_back(Tensor::list(strips.pixel_rows));
  }
  return {std::move(call), packed, conv.group_filters(), p.blocks_per_group * packing.width,
          tile.operand_offset};
}

double direct_cycles(const Convolution& conv, const Multiplier& multiplier,
                     const kernels::PackingParams& packing, const Caches& caches) {
  const kernels::Tile& tile = multiplier.tile;
  if (tile.is_matrix()) return matrix_cycles(conv, multiplier, packing, caches);
  const auto weights = static_cast<double>(packing.blocks() * packing.block_bytes());
  const double pixels = conv.window.batch * conv.window.output_pixels();
  // A narrow tile loads more operands for each product, and has fewer sums in flight.
  const int vectors = packing.width / tile.lanes;
  const double narrowness = vectors == 1 ? 1.6 : 1 + 0.04 * (tile.vectors - vectors);
  return std::max(weights * pixels * narrowness / multiplier.macs_per_cycle,
                  weights * narrowness * caches.cycles_per_weight_byte);
}

}  // namespace

Methods direct_methods(const Convolution& conv, const Target& target) {
  const auto stored = std::make_shared<const std::vector<int8_t>>(stored_weights(conv));
  const auto copies = static_cast<int>(stored->size() / conv.weights.size());
  Methods methods;
  for (const Multiplier& multiplier : target.multipliers) {
    const kernels::Tile& tile = multiplier.tile;
    if (!are_safe(*stored, segment_taps(conv) * conv.group_channels(), tile)) continue;
    const int least = tile.is_matrix() ? 2 : 1;
    for (int vectors = least; vectors <= tile.vectors; vectors += least) {
      const kernels::PackingParams packing = packing_for(conv, copies, tile, vectors);
      for (const BandSize size : kBandSizes) {
        methods.push_back({fmt::format("direct {} {}x{}{}", multiplier.name, tile.rows,
                                       packing.width, size.suffix),
                           direct_cycles(conv, multiplier, packing, target.caches) * size.penalty(),
                           [=, &conv, &multiplier, &target](Plan& plan) {
                             return plan_direct(conv, *stored, multiplier, packing, target.caches,
                                                size, plan);
                           },
                           tile.safe_run > 0 ? "safe " + multiplier.name : ""});
      }
    }
  }
  return methods;
}

}  // namespace quantc
