#pragma once

#include "kernels/integer/packing.h"
#include "target/layer_kernel.h"

// What a layer costs on a processor, in cycles of one core. Code generation chooses kernels by it,
// and `auto` what to give up for speed.

namespace quantc::target {

/// Every kernel that suits the shape. The weights may still rule some out: any with an `int16_run`
/// that they would saturate, and Winograd's or one that `takes_words` if its sums would not be
/// exact.
Candidates processor_candidates(const LayerShape& layer, const Target& target);

/// With the best kernel that takes any weights, and with its epilogue.
double int8_cycles(const LayerShape& layer, const Target& target);
/// What 16-bit data adds to that.
double widening_cycles(LayerShape layer, const Target& target);
/// Between integer layers, so with its data and result converted and laid out anew.
double float_cycles(const LayerShape& layer, const Target& target);

// How the kernels divide a layer, as far as the estimates depend on it.

kernels::PackingParams direct_packing(const LayerShape& layer, const LayerKernel& kernel);
int winograd_channels(const LayerShape& layer, const LayerKernel& kernel);
float winograd_band_size(const LayerShape& layer, const LayerKernel& kernel, const Caches& caches);

}  // namespace quantc::target
