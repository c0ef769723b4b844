#pragma once

#include "codegen/layers/layer.h"
#include "kernels/integer/packing.h"

namespace quantc {

/// A weight with a zero point may need nine bits. It is then the sum of several 8-bit ones, each in
/// a copy of the filter.
int copies_needed(const Convolution& conv);

/// [filter][copy][tap][channel of group], the same for every target.
std::vector<int8_t> stored_weights(const Convolution& conv);

/// Whether no 16-bit sum of the tile's can overflow, whatever the input.
bool are_safe(std::span<const int8_t> stored, int segment_length, const kernels::Tile& tile);

}  // namespace quantc
