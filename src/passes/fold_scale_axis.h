#pragma once

#include "ir/graph.h"

namespace quantc::passes {

/// Removes a Mul by a per-channel constant wherever weights can absorb it: first those of the
/// layers that produce its input, then those of the layers that read its result. A per-channel
/// Add after a layer then joins the bias. Together these make BatchNorm free.
void fold_scale_axis(Graph& graph);

}  // namespace quantc::passes
