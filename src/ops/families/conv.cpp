#include "kernels/generic/conv.h"

#include "kernels/generic/conv_transpose.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc::inline ops {
namespace {

template <Dims (*Rule)(const Node&)>
Types infer_float_conv(const Node& node) {
  expect_float_inputs(node);
  return infer_from_dims<Rule>(node);
}

KernelCall conv_kernel(const Node& node) {
  const WindowDims w = conv_window(node);
  const int64_t filters = node.input(1)->shape()[0];
  const int64_t groups = node.attributes.integer("group", 1);
  const auto params = Sized<kernels::FloatConvParams>::of(w.sized(), filters, groups);
  if (w.channels.is(groups) && groups == filters) {
    return portable_kernel<kernels::float_depthwise>(
        "conv.h", "float_depthwise", params,
        task_count(open_multiply_adds(node), w.batch * w.channels * w.y.output));
  }
  const Dim panels = w.batch * groups * ceil_div(w.y.output * w.x.output, kernels::kPanelColumns);
  return portable_kernel<kernels::float_conv>(
      "conv.h", "float_conv", params, task_count(open_multiply_adds(node), panels),
      sizeof(float) * kernels::kPanelColumns * conv_depth(node));
}

/// On average, since a stride deals the taps out among neighbouring outputs.
Dim conv_transpose_depth(const Node& node) {
  const WindowDims w = transposed_conv_window(node);
  const int64_t channels = node.input(1)->shape()[0] / node.attributes.integer("group", 1);
  return ceil_div(channels * w.taps(), int64_t{w.y.stride} * w.x.stride);
}

KernelCall conv_transpose_kernel(const Node& node) {
  const WindowDims w = transposed_conv_window(node);
  const int64_t groups = node.attributes.integer("group", 1);
  const auto params =
      Sized<kernels::FloatConvTransposeParams>::of(w.sized(), node.output()->shape()[1], groups);
  return portable_kernel<kernels::float_conv_transpose>(
      "conv_transpose.h", "float_conv_transpose", params,
      task_count(open_multiply_adds(node), w.batch * groups * params.known.blocks_per_group()),
      sizeof(float) * kernels::kPanelColumns * (w.channels / groups));
}

}  // namespace

Operators conv_operators() {
  return {
      {.name = "Conv",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
       .infer = infer_float_conv<conv_dims>,
       .kernel = conv_kernel,
       .depth = conv_depth,
       .dims = conv_dims,
       .conditions = conv_conditions,
       .limits = kWindowLimits},
      {.name = "ConvTranspose",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "output_padding",
                      "output_shape", "pads", "strides"},
       .infer = infer_float_conv<transposed_conv_dims>,
       .kernel = conv_transpose_kernel,
       .depth = conv_transpose_depth,
       .dims = transposed_conv_dims,
       .conditions = conv_conditions,
       .limits = kWindowLimits},
  };
}

}  // namespace quantc::inline ops
