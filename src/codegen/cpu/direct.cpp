#include "codegen/cpu/layers.h"
#include "codegen/plan/fusion.h"
#include "kernels/integer/dilated_conv.h"
#include "kernels/integer/matrix_conv.h"

namespace quantc::codegen {
namespace {

using kernels::Staging;

Staging choose_staging(const Convolution& conv, const kernels::Tile& tile) {
  const kernels::Window& w = conv.window;
  const auto is_pointwise = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  if (!is_pointwise(w.y) || !is_pointwise(w.x)) return Staging::kRows;
  if (w.y.stride > 1 || w.x.stride > 1 || conv.prologue != nullptr) return Staging::kPixels;
  if (!tile.converts()) return Staging::kNone;
  // Longer pixels must be spread over the cache sets.
  constexpr int kMostRunBytes = 256;
  return w.channels * tile.operand_bytes() <= kMostRunBytes ? Staging::kRun : Staging::kPixels;
}

/// A band's operands are read once per block, so they should stay in the second-level cache. Each
/// band reads all the weights, so it should not be small either.
int band_size(const kernels::Window& w, bool by_rows, const target::LayerKernel& kernel,
              const target::Caches& caches) {
  constexpr int kLeastPixels = 48;
  const target::Multiplier& multiplier = kernel.multiplier;
  const int64_t pixel_bytes = int64_t{w.channels} * multiplier.tile.operand_bytes() *
                              (by_rows ? w.y.stride * w.x.stride : 1);
  const auto fitting =
      std::clamp<int64_t>(caches.second / 5 / pixel_bytes, kLeastPixels,
                          by_rows ? multiplier.most_pixels_by_rows : multiplier.most_pixels);
  return static_cast<int>(kernel.band * static_cast<double>(fitting));
}

std::string prologue_type(const Node* prologue) {
  if (prologue == nullptr) return "void";
  const Value* gate = prologue_operands(*prologue).gate;
  return gate != nullptr ? CppName("Gate", "Isa", stored_type(gate)).text() : "Rescale<Isa>";
}

KernelCall dilated_call(const Lowering& to, const LayerJob& job,
                        const kernels::PackingParams& packing) {
  const Convolution& conv = job.conv;
  const target::Multiplier& multiplier = job.kernel.multiplier;
  kernels::Window staged = conv.window;
  staged.channels *= staged.y.kernel;
  const auto p = Sized<kernels::DilatedConvParams>::of(
      conv.dims.sized(), job.epilogue, job.input_stride(), packing.blocks(), packing.segment_steps,
      0, 0, 0, multiplier.tile.operand_bytes(),
      band_size(staged, false, job.kernel, to.backend.target().caches));
  KernelCall call = to.kernel("dilated_conv.h",
                              {"dilated_conv", multiplier.isa_type, epilogue_type(to, job),
                               job.kernel.vectors(), job.input_type()},
                              p);
  const size_t taps = conv.window.taps();
  const size_t width = packing.width;
  std::vector<int32_t> tap_sums(packing.blocks() * taps * width);
  for (int filter = 0; filter < conv.filters; ++filter) {
    const std::span<const int16_t> weights = conv.filter(filter);
    for (size_t i = 0; i < weights.size(); ++i)
      tap_sums[(filter / width * taps + i % taps) * width + filter % width] += weights[i];
  }
  call.tables = {Tensor::list(tap_sums)};
  return call;
}

KernelCall dense_call(const Lowering& to, const LayerJob& job,
                      const kernels::PackingParams& packing) {
  const auto& [conv, kernel, prologue, epilogue] = job;
  const target::Multiplier& multiplier = kernel.multiplier;
  const kernels::Tile& tile = multiplier.tile;
  Sized<kernels::ConvParams> p;
  p.set(p->window, conv.dims.sized());
  p.set(p->prologue, prologue);
  p.set(p->epilogue, epilogue);
  p.set(p->input_stride, job.input_stride());
  p->groups = conv.groups;
  p->blocks_per_group = packing.blocks_per_group();
  p->segments = packing.segments;
  p->segment_steps = packing.segment_steps;
  p->staging = choose_staging(conv, tile);
  p->tile = tile;
  p->segment_taps = conv.segment_taps();
  p->band_size =
      band_size(conv.window, p->staging == Staging::kRows, kernel, to.backend.target().caches);
  p->task_multiple = multiplier.task_multiple;
  p->overrun = tile.is_matrix() ? kernels::kMatrixSide : kernel.slides ? kernel.rows : 0;
  if (kernel.slides) {
    return to.kernel("sliding_conv.h",
                     {"sliding_conv", multiplier.isa_type, epilogue_type(to, job),
                      conv.window.x.kernel, conv.window.channels, job.input_type()},
                     p);
  }
  const CppName name(tile.is_matrix() ? "matrix_conv" : "conv", multiplier.isa_type,
                     epilogue_type(to, job), kernel.vectors(), prologue_type(conv.prologue),
                     kernel.takes_words ? job.input_type() : "");
  return to.kernel(name.name + ".h", name, p);
}

}  // namespace

LayerCall lower_direct(Lowering& to, const LayerJob& job) {
  const Convolution& conv = job.conv;
  const target::Multiplier& multiplier = job.kernel.multiplier;
  const kernels::PackingParams packing = target::direct_packing(conv, job.kernel);
  const std::vector<int8_t> stored = conv.stored_weights();
  const Address packed = to.program.add_prepared(packing.blocks() * packing.block_bytes());
  to.program.add_call({conv.layer->name,
                       to.kernel("packing.h", {"pack_weights", multiplier.isa_type},
                                 Sized<kernels::PackingParams>{packing},
                                 task_count(std::ssize(stored), packing.blocks())),
                       {to.program.add_constant(stored)},
                       {packed}});
  const bool skips = conv.skips_padding() && !multiplier.tile.is_matrix();
  return {(skips ? dilated_call : dense_call)(to, job, packing), packed, conv.group_filters(),
          packing.blocks_per_group() * packing.width};
}

}  // namespace quantc::codegen
