#pragma once

#include <functional>

#include "codegen/steps.h"
#include "kernels/integer/prologue.h"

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
  std::string output_type;
  int64_t input_offset;  ///< In bytes, from a cache line's start.
  kernels::PrologueParams prologue = {};
  std::string prologue_type = {};  ///< Empty if there is none.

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
  int operand_offset = 0;  ///< See Tile.
};

/// A way to run one layer.
struct Method {
  std::string name;  ///< Tuning logs hold it, so it keeps its meaning.
  double cycles;     ///< An estimate, to rank a layer's methods.
  std::function<LayerKernel(Plan&)> plan;
  std::string needs = {};  ///< Of the weights, if not all allow it.
};
using Methods = std::vector<Method>;

/// There are some for any layer.
Methods direct_methods(const Convolution& conv, const Target& target);
/// None unless the layer has one filter per channel.
Methods depthwise_methods(const Convolution& conv, const Target& target);
/// Those of Winograd's forms that are exact for these weights.
Methods winograd_methods(const Convolution& conv, const Target& target);

/// Instead of those three; below codegen/cuda/.
Methods gpu_methods(const Convolution& conv, const GpuChoice& gpu);

/// The size of a band against the usual one. Only tuning chooses another.
struct BandSize {
  const char* suffix;
  double factor;

  double penalty() const { return factor == 1 ? 1 : 1.05; }
};
inline constexpr std::array<BandSize, 3> kBandSizes{{{"", 1}, {" low", 0.5}, {" tall", 2}}};

/// About `wanted` bands and at most `most`: a number that two or four threads share evenly.
int even_bands(int wanted, int most);

/// Into how many tasks to cut each band's `blocks`, so that many cores have work.
int tasks_per_band(int64_t macs, int bands, int blocks);

/// How many times lower the bands may be cut for yet more cores, if `possible` allows so many.
int most_split(int64_t macs, int tasks, int possible);

}  // namespace quantc
