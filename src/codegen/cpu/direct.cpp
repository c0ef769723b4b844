#include "codegen/cpu/layers.h"
#include "kernels/integer/matrix_conv.h"

namespace quantc::codegen {
namespace {

using kernels::ceil_div;
using kernels::ConvParams;
using kernels::kMatrixSide;
using kernels::Staging;

Staging choose_staging(const Convolution& conv, const kernels::Tile& tile) {
  const kernels::Window& w = conv.window;
  const auto is_pointwise = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  if (!is_pointwise(w.y) || !is_pointwise(w.x)) return Staging::kRows;
  // A partial strip would read past the input's end, and rows this far apart share cache sets.
  constexpr int kCrowdedStride = 1024;
  const bool lies_in_strips =
      conv.pixels() % kMatrixSide == 0 && conv.input_stride % kCrowdedStride != 0;
  const bool copies = tile.converts() || w.y.stride > 1 || w.x.stride > 1 ||
                      conv.prologue != nullptr || (tile.is_matrix() && !lies_in_strips);
  return copies ? Staging::kPixels : Staging::kNone;
}

/// A band's operands are read once per block, so they should stay in the second-level cache. Each
/// band reads all the weights, so it should not be small either.
int count_bands(const ConvParams& p, const target::LayerKernel& kernel,
                const target::Caches& caches) {
  constexpr int kLeastPixels = 48;
  const target::Multiplier& multiplier = kernel.multiplier;
  const kernels::Window& w = p.window;
  const bool by_rows = p.staging == Staging::kRows;
  const int64_t pixel_bytes = int64_t{w.channels} * multiplier.tile.operand_bytes() *
                              (by_rows ? w.y.stride * w.x.stride : 1);
  const auto fitting =
      std::clamp<int64_t>(caches.second / 5 / pixel_bytes, kLeastPixels,
                          by_rows ? multiplier.most_pixels_by_rows : multiplier.most_pixels);
  const auto pixels = static_cast<int>(kernel.band * static_cast<double>(fitting));
  if (by_rows) return target::even_bands(w.output_pixels() / pixels, w.y.output);
  const int all = w.batch * w.output_pixels();
  return target::even_bands(all / pixels, ceil_div(all, kernel.rows));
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
                            : Shape{band_pixels, p.pixel_stride})};
  for (int i = 0; i < band_pixels; ++i) {
    offsets.pixels.push_back(
        by_rows ? (i / w.x.output * w.y.stride * width + i % w.x.output * w.x.stride) * w.channels
                : i * p.pixel_stride);
  }
  for (int segment = 0; segment < p.segments; ++segment) {
    const int tap = segment * segment_taps % w.taps();
    offsets.segments.push_back(
        (tap / w.x.kernel * w.y.dilation * width + tap % w.x.kernel * w.x.dilation) * w.channels);
  }
  return offsets;
}

/// The tables of kernels::StripTable. A lower band uses the beginning of each.
void add_strip_tables(std::span<const int32_t> pixel_offsets, int pitch, Tensors& tables) {
  std::vector<int32_t> starts{0};
  std::vector<int32_t> pixel_rows;
  for (int pixel = 0; pixel < std::ssize(pixel_offsets); ++pixel) {
    int distance = pixel_offsets[pixel] - pixel_offsets[starts.back()];
    if (distance % pitch != 0 || distance / pitch >= kMatrixSide) {
      starts.push_back(pixel);
      distance = 0;
    }
    pixel_rows.push_back((starts.size() % 2 == 0 ? kMatrixSide : 0) + distance / pitch);
  }
  starts.push_back(static_cast<int32_t>(pixel_offsets.size()));
  tables.insert(tables.end(), {Tensor::list(starts), Tensor::list(pixel_rows)});
}

std::string prologue_type(const Node* prologue) {
  return prologue == nullptr ? "" : prologue->op == kIntAffine ? "Rescale<Isa>" : "Gate<Isa>";
}

}  // namespace

LayerCall lower_direct(Lowering& to, const LayerJob& job) {
  const auto& [conv, kernel, prologue, epilogue] = job;
  const target::Multiplier& multiplier = kernel.multiplier;
  const kernels::Tile& tile = multiplier.tile;
  const kernels::Window& w = conv.window;
  const kernels::PackingParams packing = target::direct_packing(conv, kernel);
  ConvParams p{};
  p.window = w;
  p.prologue = prologue;
  p.epilogue = epilogue;
  p.input_stride = conv.input_stride;
  p.groups = conv.groups;
  p.blocks_per_group = packing.blocks_per_group();
  p.segments = packing.segments;
  p.segment_steps = packing.segment_steps;
  p.staging = choose_staging(conv, tile);
  // An odd number of cache lines keeps a tile's rows from competing for the same cache sets.
  const int line = static_cast<int>(kernels::kCacheLine) / tile.operand_bytes();
  p.pixel_stride =
      p.staging == Staging::kPixels ? (ceil_div(w.channels, line) | 1) * line : conv.input_stride;
  p.bands = count_bands(p, kernel, to.backend.target().caches);
  const int64_t work = conv.macs() / multiplier.task_multiple;
  const int all_bands = p.bands * (p.staging == Staging::kRows ? w.batch : 1);
  p.tasks_per_band = tasks_per_band(work, all_bands, packing.blocks());

  const std::vector<int8_t> stored = conv.stored_weights();
  const Address packed = to.program.add_prepared(packing.blocks() * packing.block_bytes());
  to.program.add_call({conv.layer->name,
                       to.kernel("packing.h", {"pack_weights", multiplier.isa_type}, packing,
                                 task_count(std::ssize(stored), packing.blocks())),
                       {to.program.add_constant(stored)},
                       {packed}});

  Offsets offsets = find_offsets(p, conv.segment_taps(), tile);
  const CppName name(tile.is_matrix() ? "matrix_conv" : "conv", multiplier.isa_type,
                     epilogue_type(to, *conv.layer), kernel.vectors(),
                     prologue_type(conv.prologue));
  KernelCall call = to.kernel(name.name + ".h", name, p, p.tasks());
  call.tables = {Tensor::list(offsets.pixels), Tensor::list(offsets.segments)};
  if (tile.is_matrix()) {
    add_strip_tables(offsets.pixels, kernels::strip_pitch(p), call.tables);
    offsets.staged_operands +=
        int64_t{kMatrixSide} * kernels::strip_pitch(p);  // for the last strip
  }
  if (p.staging != Staging::kNone)
    call.scratch_bytes = offsets.staged_operands * tile.operand_bytes() + kernels::kReadSlack;
  const int most_bands = p.staging == Staging::kRows
                             ? std::min(w.y.output, w.output_pixels() / tile.rows)
                             : conv.pixels() / (2 * tile.rows);
  call.most_split = most_split(work, p.tasks(), most_bands / p.bands);
  return {std::move(call), packed, conv.group_filters(), p.blocks_per_group * packing.width};
}

}  // namespace quantc::codegen
