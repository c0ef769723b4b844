#pragma once

#include "kernels/common/window.h"
#include "target/target.h"

namespace quantc::target {

/// All that a layer's cost depends on. A dense layer is a 1x1 convolution.
struct LayerShape {
  kernels::Window window;
  int groups = 1;
  int filters = 0;
  /// A weight with a zero point may need nine bits. It is then the sum of several 8-bit ones, each
  /// in a copy of the filter.
  int copies = 1;
  bool is_wide = false;  ///< Its data has 16 bits.

  int group_channels() const { return window.channels / groups; }
  int group_filters() const { return filters / groups; }
  int depth() const { return group_channels() * window.taps(); }
  int pixels() const { return window.batch * window.output_pixels(); }
  int64_t macs() const { return int64_t{pixels()} * filters * depth(); }
  bool is_depthwise() const { return groups > 1 && group_channels() == 1 && group_filters() == 1; }
  /// Adjacent taps in a direct kernel's segment: a kernel row, or one.
  int segment_taps() const { return groups == 1 && window.x.dilation == 1 ? window.x.kernel : 1; }
  /// The share of its windows' taps that are no padding.
  double share_inside() const;
  /// Whether a direct kernel should pass over the others.
  bool skips_padding() const;
};

/// One way to run an integer layer.
struct LayerKernel {
  enum class Family { kDirect, kDepthwise, kSliding, kWinograd, kMma, kDp4a, kGpuDepthwise };

  Family family;
  int rows;                    ///< Its tile's pixels
  int columns;                 ///< and filters.
  Multiplier multiplier = {};  ///< On a processor.
  int patch = 0;               ///< Winograd's outputs along a side.
  int splits = 1;              ///< Among how many blocks a GPU divides the depth.
  double band = 1;  ///< The size of a band against the usual one. Only tuning chooses another.
  /// It multiplies 16-bit data as it is, for which the sums must fit 32 bits. Any other kernel
  /// takes a pass for each byte.
  bool takes_words = false;
  bool slides = false;  ///< A direct tile that is part of one row; see sliding_conv().

  int vectors() const { return columns / multiplier.tile.lanes; }
  /// Tuning logs hold it, so it keeps its meaning.
  std::string name() const;
};

struct Candidate {
  LayerKernel kernel;
  double cycles;           ///< An estimate.
  std::string needs = {};  ///< Of the layer, if not all of its shape allow it.
};
using Candidates = std::vector<Candidate>;

}  // namespace quantc::target
