#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include <optional>

#include "ir/graph.h"
#include "ops/clamp.h"

// Builds oneDNN primitives. The differences between oneDNN 2 and 3 end here.

namespace quantc::execute {

using Layout = dnnl::memory::desc;

const dnnl::engine& cpu_engine();

/// Dense float32 in ONNX's order.
Layout plain_layout(const Shape& shape);

/// A Conv's weights in plain layout, with the axis for groups that oneDNN wants.
Layout conv_weights_layout(const Node& conv);

/// oneDNN chooses the layouts. `add_to_output` sums onto what the destination already holds.
dnnl::convolution_forward::primitive_desc describe_conv(const Node& conv, bool add_to_output,
                                                        std::optional<ClampBounds> clamp);

/// None for a pool whose edges oneDNN would treat differently from ONNX.
std::optional<dnnl::pooling_forward::primitive_desc> describe_pool(const Node& pool,
                                                                   const Layout& source);

}  // namespace quantc::execute
