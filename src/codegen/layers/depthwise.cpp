#include "kernels/integer/depthwise.h"

#include "codegen/layers/layer.h"

namespace quantc {

std::optional<LayerKernel> plan_depthwise(const Convolution& conv, const Target& target,
                                          Plan& plan) {
  const kernels::Window& w = conv.window;
  if (conv.groups == 1 || conv.group_channels() != 1 || conv.group_filters() != 1)
    return std::nullopt;
  const int vectors = vectors_for(w.channels, target.tile);
  const int width = vectors * target.tile.lanes;
  const int padded = kernels::round_up(w.channels, width);
  std::vector<int16_t> packed(static_cast<size_t>(padded) * w.taps());
  for (int channel = 0; channel < w.channels; ++channel) {
    for (int tap = 0; tap < w.taps(); ++tap)
      packed[(channel / width * w.taps() + tap) * width + channel % width] =
          conv.filter(channel)[tap];
  }
  KernelCall call = integer_kernel(
      "depthwise.h", fmt::format("depthwise<{}, {}>", conv.epilogue_type, vectors),
      kernels::DepthwiseParams{w, conv.epilogue},
      task_count(conv.macs() / 4, int64_t{w.batch} * w.y.output), sizeof(void*) * w.taps());
  call.tables = {padding_pixel(conv)};
  return LayerKernel{std::move(call), plan.add_constant(packed), w.channels, padded};
}

}  // namespace quantc
