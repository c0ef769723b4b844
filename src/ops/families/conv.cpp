#include "kernels/generic/conv.h"

#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc {
namespace {

Types infer_conv(const Node& node) {
  expect_float_inputs(node);
  return {{DType::kF32, conv_output_shape(node)}};
}

int64_t conv_depth(const Node& node) {
  return node.input(1)->type.count() / node.input(1)->shape()[0];
}

KernelCall conv_kernel(const Node& node) {
  const kernels::FloatConvParams params{conv_window(node),
                                        static_cast<int>(node.input(1)->shape()[0]),
                                        static_cast<int>(node.attributes.integer("group", 1))};
  KernelCall call = portable_kernel<kernels::float_conv>(
      "conv.h", "float_conv", params, task_count(multiply_adds(node), params.panels()));
  call.scratch_bytes = sizeof(float) * kernels::kPanelColumns * static_cast<size_t>(params.depth());
  return call;
}

}  // namespace

Operators conv_operators() {
  return {{.name = "Conv",
           .min_inputs = 2,
           .max_inputs = 3,
           .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
           .infer = infer_conv,
           .kernel = conv_kernel,
           .depth = conv_depth}};
}

}  // namespace quantc
