// The operators that are not integer ones, on a GPU.

#include <map>
#include <set>

#include "codegen/steps.h"
#include "kernels/cuda/float_conv_params.h"
#include "ops/operator.h"
#include "ops/window.h"
#include "support/text.h"

namespace quantc {
namespace {

using kernels::Window;
using kernels::WindowAxis;

template <class Params>
KernelCall float_conv_call(std::string name, const Params& params) {
  return {"cuda/float_conv.h", std::move(name), nullptr, params_as_bytes(params), 1, 0, {}};
}

Plan::Buffer add_planes(Plan& plan, int batch, int channels, int height, int width) {
  return plan.add_activation(TensorType{DType::kF32, {batch, channels, height, width}}.bytes());
}

/// cuDNN pads both sides alike. That is the same wherever it gives as many outputs.
bool suits_cudnn(const WindowAxis& axis) {
  const int room = axis.input + 2 * axis.pad_begin - axis.extent(1);
  return axis.pad_begin >= 0 && room >= 0 && room / axis.stride + 1 == axis.output;
}

/// Takes the padding out of `axis`, and returns the frame that brings it instead.
WindowAxis take_padding(WindowAxis& axis) {
  const WindowAxis frame{
      .input = axis.input, .output = axis.extent(axis.output), .pad_begin = axis.pad_begin};
  axis.input = frame.output;
  axis.pad_begin = axis.pad_end = 0;
  return frame;
}

void lower_float_conv(const Lowering& to, const Node& node) {
  Window w = conv_window(node);
  Plan::Buffer data = to.layouts.plain(node.input(0));
  const Plan::Buffer weights = to.layouts.plain(node.input(1));
  const Plan::Buffer bias = to.layouts.plain(node.input(2));
  if (!suits_cudnn(w.y) || !suits_cudnn(w.x)) {
    const Window frame{w.batch, w.channels, take_padding(w.y), take_padding(w.x)};
    const Plan::Buffer padded = add_planes(to.plan, w.batch, w.channels, w.y.input, w.x.input);
    to.plan.add_step(node.name, float_conv_call("reframe", frame), {data}, {padded});
    data = padded;
  }
  const auto filters = static_cast<int>(node.output()->shape()[1]);
  const kernels::cuda::CudnnConvParams params{
      w, filters, static_cast<int>(node.attributes.integer("group", 1)), 0};
  const Plan::Buffer output = to.layouts.define_plain(node.output());
  to.plan.add_step(node.name, float_conv_call("cudnn_conv", params), {data, weights}, {output});
  to.plan.describe_last_step({multiply_adds(node)});
  if (node.input(2) == nullptr) return;
  const Window same{w.batch, filters, {w.y.output, w.y.output}, {w.x.output, w.x.output}};
  to.plan.add_step(node.name, float_conv_call("reframe", same), {output, bias}, {output});
}

/// cuDNN gives all that any input reaches, and the padding is then cut off that.
void lower_float_conv_transpose(const Lowering& to, const Node& node) {
  const Window w = transposed_conv_window(node);
  const auto forwards = [](const WindowAxis& axis) {
    return WindowAxis{axis.extent(axis.input), axis.input, axis.kernel, axis.stride, axis.dilation};
  };
  const auto cut = [](const WindowAxis& axis) {
    return WindowAxis{
        .input = axis.extent(axis.input), .output = axis.output, .pad_begin = -axis.pad_begin};
  };
  const auto filters = static_cast<int>(node.output()->shape()[1]);
  const kernels::cuda::CudnnConvParams params{{w.batch, filters, forwards(w.y), forwards(w.x)},
                                              w.channels,
                                              static_cast<int>(node.attributes.integer("group", 1)),
                                              1};
  const Plan::Buffers inputs{to.layouts.plain(node.input(0)), to.layouts.plain(node.input(1))};
  const Plan::Buffer bias = to.layouts.plain(node.input(2));
  const Plan::Buffer whole =
      add_planes(to.plan, w.batch, filters, params.window.y.input, params.window.x.input);
  to.plan.add_step(node.name, float_conv_call("cudnn_conv", params), inputs, {whole});
  to.plan.describe_last_step({multiply_adds(node)});
  to.plan.add_step(node.name,
                   float_conv_call("reframe", Window{w.batch, filters, cut(w.y), cut(w.x)}),
                   {whole, bias}, {to.layouts.define_plain(node.output())});
}

/// Few elements get a thread each. Many go in fours, which share the cost of finding them.
int gpu_tasks(int64_t elements, size_t task_scratch_bytes) {
  constexpr int64_t kThreadsInFlight = 1 << 17;
  constexpr size_t kMostScratchBytes = 16 << 20;
  int64_t tasks = std::max(elements / 4, std::min(elements, kThreadsInFlight));
  if (task_scratch_bytes > 0)
    tasks = std::min<int64_t>(tasks, kMostScratchBytes / task_scratch_bytes);
  return static_cast<int>(std::max<int64_t>(tasks, 1));
}

}  // namespace

bool lower_with_cudnn(const Lowering& to, const Node& node) {
  if (node.op != "Conv" && node.op != "ConvTranspose") return false;
  if (node.output()->type.count() == 0) {
    to.layouts.define_plain(node.output());
  } else {
    (node.op == "Conv" ? lower_float_conv : lower_float_conv_transpose)(to, node);
  }
  return true;
}

KernelCall on_gpu(const Node& node, KernelCall call) {
  // A thread for each task would leave most of the device idle in these.
  static const std::map<std::string, std::string> rewritten{
      {"average_pool", "float_pool.h"},     {"dynamic_quantize_linear", "dynamic.h"},
      {"float_layer_norm", "float_rows.h"}, {"float_matmul", "float_matmul.h"},
      {"max_pool", "float_pool.h"},         {"softmax", "float_rows.h"}};
  static const std::set<std::string> missing{"conv_integer", "matmul_integer", "scatter_slices"};
  const std::string family = call.name.substr(0, call.name.find('<'));
  if (missing.contains(family)) {
    fail_input(
        "node {}: {} has no GPU kernel; compile for a processor, or end the model ahead of it",
        quote(node.name), printable(node.op));
  }
  if (const auto found = rewritten.find(family); found != rewritten.end()) {
    call.header = "cuda/" + found->second;
    call.scratch_bytes = 0;
  } else {
    call.name = fmt::format("per_thread<{}>", call.name);
    call.tasks = gpu_tasks(node.output(0)->type.count(), call.scratch_bytes);
  }
  return call;
}

}  // namespace quantc
