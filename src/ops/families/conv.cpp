#include "kernels/generic/conv.h"

#include "kernels/generic/conv_transpose.h"
#include "kernels/generic/depth_taps.h"
#include "kernels/generic/depthwise_conv.h"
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

Dim depthwise_scratch_bytes(const WindowDims& w) {
  Dim phases = 1;
  Dim phase_size = 1;
  for (const AxisDims& axis : {w.y, w.x}) {
    const int64_t span = axis.extent(1).number();
    phases = phases * std::min<int64_t>(axis.stride, span);
    phase_size = phase_size * (axis.output + (span - 1) / axis.stride);
  }
  return sizeof(ptrdiff_t) * w.taps() +
         sizeof(float) * ((phases + 1) * phase_size + 2 * kernels::kDepthwiseAbreast);
}

KernelCall conv_kernel(const Node& node) {
  const WindowDims w = conv_window(node);
  const int64_t filters = node.input(1)->shape()[0];
  const int64_t groups = node.attributes.integer("group", 1);
  const auto params = Sized<kernels::FloatConvParams>::of(w.sized(), filters, groups);
  if (w.channels.is(groups) && groups == filters) {
    return portable_kernel<kernels::float_depthwise>(
        "depthwise_conv.h", "float_depthwise", params,
        task_count(open_multiply_adds(node), w.batch * w.channels), depthwise_scratch_bytes(w));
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
  return ceil_div(channels * w.taps(), int64_t{w.z.stride} * w.y.stride * w.x.stride);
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

Dims depth_taps_dims(const Node& node) {
  Dims dims = dims_of(node.input(0));
  dims[1] = shape_argument(node.input(1), "window").at(0);
  dims[4] = dims[4] * node.attributes.get<int64_t>("kernel");
  return dims;
}

KernelCall depth_taps_kernel(const Node& node) {
  const Dims x = dims_of(node.input(0));
  const Dims window = shape_argument(node.input(1), "window");
  const auto setting = [&](const char* name) { return Dim(node.attributes.get<int64_t>(name)); };
  const auto params = Sized<kernels::DepthTapsParams>::of(
      Sized<kernels::WindowAxis>::of(x[1], window[0], setting("kernel"), setting("stride"),
                                     setting("dilation"), window[1], 0),
      x[0], x[2] * x[3] * setting("group"), x[4] / setting("group"), setting("transposed"));
  const Dim count = count_of(node.output());
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::depth_taps<T>>(
        "depth_taps.h", CppName("depth_taps", cpp_name<T>()), params, task_count(count / 4, count));
  });
}

}  // namespace

Operators conv_operators() {
  return {
      {.name = kDepthTaps,
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"dilation", "group", "kernel", "stride", "transposed"},
       .infer = infer_from_dims<depth_taps_dims>,
       .kernel = depth_taps_kernel,
       .dims = depth_taps_dims,
       .settings = {1}},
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
