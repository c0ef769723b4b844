#pragma once

#include "ir/graph.h"
#include "kernels/common/window.h"

namespace quantc::inline ops {

inline constexpr std::string_view kWindowLimits = "1-D and 2-D windows";

/// Operator::depth of a convolution.
inline int64_t conv_depth(const Node& node) {
  return node.input(1)->type.count() / node.input(1)->shape()[0];
}

/// The geometry of a convolution over `input` ([N, C, H, W] or [N, C, W]) with these weights. An
/// axis of unknown size has input and output kUnknown.
kernels::Window conv_window(const Node& node);

/// The geometry of a ConvTranspose: input position i and tap t add into output position
/// i * stride + t * dilation - pad_begin, which is WindowAxis::source(i, t).
kernels::Window transposed_conv_window(const Node& node);

/// The shape rule of a ConvTranspose: data, weights, and a bias if any.
Shape transposed_conv_output_shape(const Node& node);

/// The geometry of a pool. One with no kernel_shape covers the whole image.
kernels::Window pool_window(const Node& node);

/// [N, channels, ...] over the window's output.
Shape window_output_shape(const Node& node, const kernels::Window& window, int64_t channels);

/// The shape rule that float and integer convolutions share: data, weights, and a bias if any.
Shape conv_output_shape(const Node& node);
/// The same, for an operator whose third input is not a bias.
Shape unbiased_conv_output_shape(const Node& node);

}  // namespace quantc::inline ops
