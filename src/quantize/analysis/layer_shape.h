#pragma once

#include "ir/graph.h"
#include "target/cost.h"

namespace quantc::quantization {

/// Of a float convolution or product whose shapes are known.
target::LayerShape layer_shape(const Node& node);

}  // namespace quantc::quantization
