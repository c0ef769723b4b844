#pragma once

#include "ir/graph.h"
#include "kernels/common/window.h"
#include "ops/sized.h"

namespace quantc::inline ops {

inline constexpr std::string_view kWindowLimits = "1-D to 3-D windows";

/// [N, D, H, W, C] to [N, positions, H, W, C x taps]: for each position of a window along D, what
/// lies under each of its taps, group by group. Its second input is the count of positions and of
/// the padding ahead, and its third the padding's value. It never appears in a file.
inline constexpr const char* kDepthTaps = "quantc.DepthTaps";

/// No kernel takes such a node; see passes::flatten_volumes().
inline bool has_3d_window(const Node& node) {
  return (node.op.ends_with("Pool") || node.op.find("Conv") != std::string::npos) &&
         node.input(0) != nullptr && node.input(0)->rank() == 5;
}

/// kernels::WindowAxis and kernels::Window, with sizes that may be open.
struct AxisDims {
  Dim input = 1;
  Dim output = 1;
  Dim kernel = 1;  ///< Only a global pool's can be open.
  int stride = 1;
  int dilation = 1;
  Dim pad_begin = 0;
  Dim pad_end = 0;

  Dim extent(const Dim& outputs) const {
    return (outputs - 1) * stride + (kernel - 1) * dilation + 1;
  }
};

struct WindowDims {
  Dim batch = 1;
  Dim channels = 1;
  AxisDims y = {};
  AxisDims x = {};
  AxisDims z = {};  ///< Depth, which kernels::Window lacks.

  /// As the node has them.
  std::vector<AxisDims> axes_of(const Node& node) const;
  Dim taps() const { return z.kernel * y.kernel * x.kernel; }
  Sized<kernels::Window> sized() const;
  /// With kUnknown for what `sizes` leaves open.
  kernels::Window at(const AxisSizes& sizes = {}) const;
};

/// Operator::depth of a convolution.
inline Dim conv_depth(const Node& node) {
  return node.input(1)->type.count() / node.input(1)->shape()[0];
}

/// The geometry of a convolution.
WindowDims conv_window(const Node& node);
/// The geometry of a ConvTranspose: input position i and tap t add into output position
/// i * stride + t * dilation - pad_begin, which is WindowAxis::source(i, t).
WindowDims transposed_conv_window(const Node& node);
/// The geometry of a pool. One with no kernel_shape covers the whole image.
WindowDims pool_window(const Node& node);

/// [N, channels, ...] over the window's output.
Dims window_output_dims(const Node& node, const WindowDims& window, const Dim& channels);

// The shape rules that float and integer operators share.
/// Data, weights, and a bias if any.
Dims conv_dims(const Node& node);
/// The same, for an operator whose third input is not a bias.
Dims unbiased_conv_dims(const Node& node);
Dims transposed_conv_dims(const Node& node);
Dims pool_dims(const Node& node);

void conv_conditions(const Node& node, Conditions& conditions);
void pool_conditions(const Node& node, Conditions& conditions);

}  // namespace quantc::inline ops
