#pragma once

#include "ir/graph.h"
#include "kernels/common/window.h"

namespace quantc {

/// The geometry of a convolution over `input` ([N, C, H, W] or [N, C, W]) with these weights. An
/// axis of unknown size has input and output kUnknown.
kernels::Window conv_window(const Node& node);

/// The same for a pool. One with no kernel_shape covers the whole image.
kernels::Window pool_window(const Node& node);

/// [N, channels, ...] over the window's output.
Shape window_output_shape(const Node& node, const kernels::Window& window, int64_t channels);

/// The shape rule that float and integer convolutions share: data, weights, and a bias if any.
Shape conv_output_shape(const Node& node);

}  // namespace quantc
