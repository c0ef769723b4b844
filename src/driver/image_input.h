#pragma once

#include "data/preprocess.h"
#include "ir/graph.h"

namespace quantc {

/// Makes a realized graph take uint8 NHWC pixels in `order`, and give the very bits that it gave
/// for their tensor under `steps`. Returns the preprocessing that is left to the caller.
Preprocess take_pixels(Graph& graph, const Preprocess& steps, const std::string& order);

}  // namespace quantc
