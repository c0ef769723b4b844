#include "kernels/integer/winograd.h"

#include "codegen/cpu/layers.h"

namespace quantc::codegen {

LayerCall lower_winograd(Lowering& to, const LayerJob& job) {
  using kernels::ceil_div;
  const Convolution& conv = job.conv;
  const target::LayerKernel& kernel = job.kernel;
  const int positions = (kernel.patch + 2) * (kernel.patch + 2);
  const int width = kernel.columns;
  const int patches = target::winograd_patches(conv, kernel);
  const int bands = target::winograd_bands(conv, kernel, to.backend.target().caches);
  kernels::WinogradParams p{};
  p.window = conv.window;
  p.epilogue = job.epilogue;
  p.input_stride = conv.input_stride;
  p.padded_channels = target::winograd_channels(conv, kernel);
  p.blocks = ceil_div(conv.filters, width);
  // Tasks of one band on different threads each transform its input.
  constexpr int kEnoughBands = 16;
  p.tasks_per_band = bands >= kEnoughBands ? 1 : tasks_per_band(conv.macs(), bands, p.blocks);
  const int band_patches = ceil_div(patches, bands);
  // Odd numbers of cache lines spread what is read together over the cache sets.
  const auto odd_lines = [](int count, int per_line) {
    return (ceil_div(count, per_line) | 1) * per_line;
  };
  p.position_stride = odd_lines(band_patches * p.padded_channels, kernels::kCacheLine / 2);
  p.sums_stride = odd_lines(positions * width, kernels::kCacheLine / 4);
  p.sums_offset = positions * p.position_stride * 2;

  const std::string& isa = kernel.multiplier.isa_type;
  const CppName form("Winograd", kernel.patch);
  const kernels::PackingParams packing{
      1, conv.filters, 9, conv.window.channels, p.padded_channels / 2, width, 2};
  const Address transformed =
      to.program.add_prepared(sizeof(int16_t) * positions * p.padded_channels * p.blocks * width);
  to.program.add_call({conv.layer->name,
                       to.kernel("winograd.h", {"winograd_weights", isa, form}, packing, p.blocks,
                                 packing.block_bytes()),
                       {to.program.add_constant(conv.stored_weights())},
                       {transformed}});
  KernelCall call = to.kernel(
      "winograd.h", {"winograd", isa, epilogue_type(to, *conv.layer), form, kernel.vectors()}, p,
      bands * p.tasks_per_band, p.sums_offset + sizeof(int32_t) * band_patches * p.sums_stride);
  call.most_split = most_split(conv.macs(), call.tasks, patches / (kernel.rows - 1) / bands);
  return {std::move(call), transformed, conv.filters, p.blocks * width};
}

}  // namespace quantc::codegen
