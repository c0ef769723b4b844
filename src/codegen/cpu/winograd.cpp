#include "kernels/integer/winograd.h"

#include "codegen/cpu/layers.h"

namespace quantc::codegen {

LayerCall lower_winograd(Lowering& to, const LayerJob& job) {
  const Convolution& conv = job.conv;
  const target::LayerKernel& kernel = job.kernel;
  const int positions = (kernel.patch + 2) * (kernel.patch + 2);
  const int width = kernel.columns;
  Sized<kernels::WinogradParams> p;
  p.set(p->window, conv.dims.sized());
  p.set(p->epilogue, job.epilogue);
  p.set(p->input_stride, conv.input_stride);
  p->padded_channels = target::winograd_channels(conv, kernel);
  p->blocks = kernels::ceil_div(conv.filters, width);
  p->patch = kernel.patch;
  p->tile_rows = kernel.rows;
  p->width = width;
  p->band_size = target::winograd_band_size(conv, kernel, to.backend.target().caches);

  const std::string& isa = kernel.multiplier.isa_type;
  const CppName form("Winograd", kernel.patch);
  const kernels::PackingParams packing{
      1, conv.filters, 9, conv.window.channels, p->padded_channels / 2, width, 2};
  const Address transformed =
      to.program.add_prepared(sizeof(int16_t) * positions * p->padded_channels * p->blocks * width);
  to.program.add_call(
      {conv.layer->name,
       to.kernel("winograd.h", {"winograd_weights", isa, form},
                 Sized<kernels::PackingParams>{packing}, p->blocks, packing.block_bytes()),
       {to.program.add_constant(conv.stored_weights())},
       {transformed}});
  const CppName name("winograd", isa, epilogue_type(to, job), form, kernel.vectors());
  return {to.kernel("winograd.h", name, p), transformed, conv.filters, p->blocks * width};
}

}  // namespace quantc::codegen
