#pragma once

#include "ir/graph.h"

namespace quantc::passes {

/// Rewrites each 3-D convolution and pool, float or integer, with 2-D ones over a batch of slices.
/// A convolution gets its taps along the depth as further channels, so its sums stay the same.
/// Where tensors lie channels-last, only that costs a copy. The result goes into no file.
void flatten_volumes(Graph& graph);

}  // namespace quantc::passes
