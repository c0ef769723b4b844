#pragma once

#include <optional>

#include "codegen/steps.h"
#include "kernels/integer/epilogue.h"

namespace quantc {

/// An integer layer as the kernels see it. A dense layer is a 1x1 convolution.
struct Convolution {
  std::string name;
  kernels::Window window;
  int groups;
  std::vector<int16_t> weights;  ///< [filter][channel of group][tap], less their zero points.
  int input_step;                ///< From one pixel to the next.
  kernels::EpilogueParams epilogue;
  std::string epilogue_type;

  int filters() const { return epilogue.channels; }
  int group_channels() const { return window.channels / groups; }
  int group_filters() const { return filters() / groups; }
  size_t depth() const { return weights.size() / static_cast<size_t>(filters()); }
  std::span<const int16_t> filter(int index) const {
    return std::span(weights).subspan(static_cast<size_t>(index) * depth(), depth());
  }
  int64_t macs() const {
    return int64_t{window.batch} * window.output_pixels() * std::ssize(weights);
  }
};

/// A kernel with the weights packed for it.
struct LayerKernel {
  KernelCall call;
  Plan::Buffer weights;
  /// The per-channel terms come in runs of `run` channels, each padded to `padded_run`.
  int run;
  int padded_run;
};

/// Takes any layer.
LayerKernel plan_direct(const Convolution& conv, const Target& target, Plan& plan);
/// None unless the layer has one filter per channel.
std::optional<LayerKernel> plan_depthwise(const Convolution& conv, const Target& target,
                                          Plan& plan);
/// None unless Winograd's method is exact for these weights and should be faster.
std::optional<LayerKernel> plan_winograd(const Convolution& conv, const Target& target, Plan& plan);

/// The fewest vectors, of those that the tile allows, that hold `channels`.
int vectors_for(int channels, const kernels::Tile& tile);

/// Into how many tasks to cut each band's `blocks`, so that many cores have work.
int tasks_per_band(int64_t macs, int bands, int blocks);

}  // namespace quantc
