#pragma once

#include "data/preprocess/preprocess.h"
#include "ir/graph.h"

namespace quantc::driver {

/// Makes a realized graph take uint8 NHWC pixels in `order`, and give the very bits that it gave
/// for their tensor under `steps`. Returns the preprocessing that is left to the caller.
data::Preprocess take_pixels(Graph& graph, const data::Preprocess& steps, const std::string& order);

}  // namespace quantc::driver
