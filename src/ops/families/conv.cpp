#include "kernels/generic/conv.h"

#include "kernels/generic/conv_transpose.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc::inline ops {
namespace {

Types infer_conv(const Node& node) {
  expect_float_inputs(node);
  return {{DType::kF32, conv_output_shape(node)}};
}

KernelCall conv_kernel(const Node& node) {
  const kernels::FloatConvParams params{conv_window(node),
                                        static_cast<int>(node.input(1)->shape()[0]),
                                        static_cast<int>(node.attributes.integer("group", 1))};
  const kernels::Window& w = params.window;
  if (params.groups == w.channels && params.groups == params.filters) {
    return portable_kernel<kernels::float_depthwise>(
        "conv.h", "float_depthwise", params,
        task_count(multiply_adds(node), int64_t{w.batch} * w.channels * w.y.output));
  }
  KernelCall call = portable_kernel<kernels::float_conv>(
      "conv.h", "float_conv", params, task_count(multiply_adds(node), params.panels()));
  call.scratch_bytes = sizeof(float) * kernels::kPanelColumns * static_cast<size_t>(params.depth());
  return call;
}

Types infer_conv_transpose(const Node& node) {
  expect_float_inputs(node);
  return {{DType::kF32, transposed_conv_output_shape(node)}};
}

/// On average, since a stride deals the taps out among neighbouring outputs.
int64_t conv_transpose_depth(const Node& node) {
  const kernels::Window w = transposed_conv_window(node);
  const int64_t channels = node.input(1)->shape()[0] / node.attributes.integer("group", 1);
  return kernels::ceil_div(channels * w.taps(), int64_t{w.y.stride} * w.x.stride);
}

KernelCall conv_transpose_kernel(const Node& node) {
  const kernels::FloatConvTransposeParams params{
      transposed_conv_window(node), static_cast<int>(node.output()->shape()[1]),
      static_cast<int>(node.attributes.integer("group", 1))};
  KernelCall call = portable_kernel<kernels::float_conv_transpose>(
      "conv_transpose.h", "float_conv_transpose", params,
      task_count(multiply_adds(node), params.blocks()));
  call.scratch_bytes = sizeof(float) * kernels::kPanelColumns *
                       static_cast<size_t>(params.window.channels / params.groups);
  return call;
}

}  // namespace

Operators conv_operators() {
  return {
      {.name = "Conv",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
       .infer = infer_conv,
       .kernel = conv_kernel,
       .depth = conv_depth,
       .dims = batch_as_input,
       .limits = kWindowLimits},
      {.name = "ConvTranspose",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "output_padding",
                      "output_shape", "pads", "strides"},
       .infer = infer_conv_transpose,
       .kernel = conv_transpose_kernel,
       .depth = conv_transpose_depth,
       .dims = batch_as_input,
       .limits = kWindowLimits},
  };
}

}  // namespace quantc::inline ops
