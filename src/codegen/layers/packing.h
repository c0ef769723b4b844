#pragma once

#include "codegen/layers/layer.h"

namespace quantc {

/// How a filter is cut for kernels::multiply_tile().
struct Packing {
  int width;         ///< Filters in a block.
  int depth;         ///< The tile's.
  int segment_taps;  ///< Adjacent taps in a segment: a kernel row, or one.
  int segment_steps;
  /// A weight with a zero point may need nine bits. It is then the sum of several 8-bit ones,
  /// each with a copy of all the segments.
  int copies;
};

int copies_needed(const Convolution& conv);

/// [group][block][copy][segment][step][filter of block][depth]; gaps are zero.
std::vector<int8_t> pack_weights(const Convolution& conv, const Packing& packing);

}  // namespace quantc
