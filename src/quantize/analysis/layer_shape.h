#pragma once

#include "ir/graph.h"
#include "target/cost.h"

namespace quantc::quantization {

/// Of a float convolution or product whose open axes, if any, have these sizes.
target::LayerShape layer_shape(const Node& node, const AxisSizes& sizes = {});

}  // namespace quantc::quantization
