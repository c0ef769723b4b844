#include "kernels/integer/depthwise.h"

#include <numeric>

#include "codegen/cpu/layers.h"
#include "kernels/integer/sliding_depthwise.h"

namespace quantc::codegen {
namespace {

using kernels::ceil_div;

/// How a filter is cut into groups of `depth` taps of one row.
struct TapGroups {
  int depth;
  int per_row;
  int per_copy;
  int copies;

  int count() const { return per_copy * copies; }
};

template <class Weight>
Address add_tap_weights(const Convolution& conv, const TapGroups& groups, int width,
                        Program& program) {
  const kernels::Window& w = conv.window;
  const std::vector<int8_t> stored = conv.stored_weights();
  std::vector<Weight> packed(static_cast<size_t>(kernels::round_up(w.channels, width)) *
                             groups.count() * groups.depth);
  auto weight = stored.begin();
  for (int channel = 0; channel < w.channels; ++channel) {
    for (int tap = 0; tap < groups.copies * w.taps(); ++tap) {
      const int column = tap % w.x.kernel;
      const int group = tap / w.x.kernel * groups.per_row + column / groups.depth;
      const int lane = (channel / width * groups.count() + group) * width + channel % width;
      packed[lane * groups.depth + column % groups.depth] = Weight{*weight++};
    }
  }
  return program.add_constant(packed);
}

TapGroups tap_groups(const LayerJob& job) {
  const int depth = job.kernel.multiplier.tile.depth;
  const int per_row = ceil_div(job.conv.window.x.kernel, depth);
  return {depth, per_row, per_row * job.conv.window.y.kernel, job.conv.copies};
}

LayerCall with_tap_weights(Lowering& to, const LayerJob& job, KernelCall call) {
  const int width = job.kernel.columns;
  const int channels = job.conv.window.channels;
  return {std::move(call),
          job.kernel.multiplier.tile.widens()
              ? add_tap_weights<int16_t>(job.conv, tap_groups(job), width, to.program)
              : add_tap_weights<int8_t>(job.conv, tap_groups(job), width, to.program),
          channels, kernels::round_up(channels, width)};
}

}  // namespace

LayerCall lower_sliding(Lowering& to, const LayerJob& job) {
  const kernels::Window& w = job.conv.window;
  Sized<kernels::SlidingParams> p;
  p.set(p->window, job.conv.dims.sized());
  p.set(p->epilogue, job.epilogue);
  p.set(p->input_stride, job.input_stride());
  p->rows = job.kernel.rows;
  p->element_bytes = job.kernel.takes_words ? 2 : 1;
  const CppName name("sliding_depthwise", job.kernel.multiplier.isa_type, epilogue_type(to, job),
                     job.input_type(),
                     CppName("Strip", p->rows, w.y.kernel, w.x.kernel, w.y.stride, w.x.stride));
  return with_tap_weights(to, job, to.kernel("sliding_depthwise.h", name, p));
}

LayerCall lower_depthwise(Lowering& to, const LayerJob& job) {
  const Convolution& conv = job.conv;
  const kernels::Window& w = conv.window;
  const kernels::Tile& tile = job.kernel.multiplier.tile;
  const int width = job.kernel.columns;
  const TapGroups groups = tap_groups(job);

  Sized<kernels::DepthwiseParams> p;
  p.set(p->window, conv.dims.sized());
  p.set(p->epilogue, job.epilogue);
  p.set(p->input_stride, conv.input_stride);
  p->tap_groups = groups.count();
  p->column_spacing =
      groups.per_row > 1 ? std::gcd(w.x.stride, tile.depth * w.x.dilation) : w.x.stride;
  p->width = width;
  p->depth = tile.depth;
  p->staging_lanes = to.backend.target().caches.first * 7 / 32;
  p->band = static_cast<float>(job.kernel.band);

  const int fresh = w.x.dilation == 1 ? std::min(p->column_spacing, tile.depth) : tile.depth;
  const CppName name("depthwise", job.kernel.multiplier.isa_type, epilogue_type(to, job),
                     job.kernel.vectors(), fresh);
  return with_tap_weights(to, job, to.kernel("depthwise.h", name, p));
}

}  // namespace quantc::codegen
