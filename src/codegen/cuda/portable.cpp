// The operators that are not integer ones, on a GPU.

#include <map>
#include <set>

#include "codegen/cuda/kernels.h"
#include "kernels/cuda/float_conv_params.h"
#include "ops/operator.h"
#include "ops/window.h"
#include "support/text.h"

namespace quantc::codegen {
namespace {

Address add_planes(Program& program, const WindowDims& w) {
  return program.add_activation(sizeof(float) * w.batch * w.channels * w.y.input * w.x.input);
}

/// Copies planes into a frame of another size, and adds the `bias`, if there is one.
void reframe(Lowering& to, const Step& step, const WindowDims& frame, const Address& from,
             const Address& bias, const Address& into) {
  to.program.add_call(
      {step.name(), to.kernel("float_conv.h", "reframe", frame.sized()), {from, bias}, {into}});
}

void call_cudnn(Lowering& to, const Step& step, const WindowDims& w, const Dim& filters,
                const Address& from, const Address& into) {
  const Node& node = step.node();
  const auto params = Sized<kernels::cuda::CudnnConvParams>::of(
      w.sized(), filters, node.attributes.integer("group", 1), node.op == "ConvTranspose" ? 1 : 0);
  to.program.add_call({step.name(),
                       to.kernel("float_conv.h", "cudnn_conv", params),
                       {from, to.address(step.inputs[1])},
                       {into},
                       open_multiply_adds(node)});
  if (!to.backend.target().gpu->is_emulated) to.program.libraries.insert("cudnn");
}

/// cuDNN pads both sides alike. That is the same wherever it gives as many outputs.
bool suits_cudnn(const AxisDims& axis) {
  const Dim room = axis.input + 2 * axis.pad_begin - axis.extent(1);
  return axis.pad_begin.is_size() && room / axis.stride + 1 == axis.output;
}

/// Takes the padding out of `axis`, and returns the frame that brings it instead.
AxisDims take_padding(AxisDims& axis) {
  AxisDims frame{
      .input = axis.input, .output = axis.extent(axis.output), .pad_begin = axis.pad_begin};
  axis.input = frame.output;
  axis.pad_begin = axis.pad_end = 0;
  return frame;
}

void lower_float_conv(Lowering& to, const Step& step) {
  WindowDims w = conv_window(step.node());
  Address data = to.address(step.inputs[0]);
  if (!suits_cudnn(w.y) || !suits_cudnn(w.x)) {
    const WindowDims frame{w.batch, w.channels, take_padding(w.y), take_padding(w.x)};
    const Address padded = add_planes(to.program, w);
    reframe(to, step, frame, std::exchange(data, padded), {}, padded);
  }
  const Dim& filters = step.outputs[0].shape[1];
  const Address output = to.address(step.outputs[0]);
  call_cudnn(to, step, w, filters, data, output);
  if (step.inputs[2].value == nullptr) return;
  reframe(to, step, {w.batch, filters, {w.y.output, w.y.output}, {w.x.output, w.x.output}}, output,
          to.address(step.inputs[2]), output);
}

/// cuDNN gives all that any input reaches, and the padding is then cut off that.
void lower_float_conv_transpose(Lowering& to, const Step& step) {
  const WindowDims w = transposed_conv_window(step.node());
  const auto forwards = [](const AxisDims& axis) {
    return AxisDims{axis.extent(axis.input), axis.input, axis.kernel, axis.stride, axis.dilation};
  };
  const auto cut = [](const AxisDims& axis) {
    return AxisDims{
        .input = axis.extent(axis.input), .output = axis.output, .pad_begin = 0 - axis.pad_begin};
  };
  const Dim& filters = step.outputs[0].shape[1];
  const WindowDims reverse{w.batch, filters, forwards(w.y), forwards(w.x)};
  const Address whole = add_planes(to.program, reverse);
  call_cudnn(to, step, reverse, w.channels, to.address(step.inputs[0]), whole);
  reframe(to, step, {w.batch, filters, cut(w.y), cut(w.x)}, whole, to.address(step.inputs[2]),
          to.address(step.outputs[0]));
}

/// Few elements get a thread each. Many go in fours, which share the cost of finding them.
Dim gpu_tasks(const Dim& elements, const Dim& task_scratch_bytes) {
  constexpr int64_t kThreadsInFlight = 1 << 17;
  constexpr int64_t kMostScratchBytes = 16 << 20;
  const Dim tasks = max(elements / 4, min(elements, kThreadsInFlight));
  return max(task_scratch_bytes.is(0) ? tasks : min(tasks, kMostScratchBytes / task_scratch_bytes),
             1);
}

/// What takes the place of a portable kernel, with the same template arguments and parameters.
struct Rewritten {
  std::string file;
  std::vector<std::string> stages = {};  ///< If it takes several launches, which share the scratch.
};

/// A thread for each task would leave most of the device idle in these.
const Rewritten* find_rewritten(const std::string& kernel) {
  static const std::map<std::string, Rewritten> rewritten{
      {"average_pool", {"float_pool.h"}},
      {"find_extremes", {"ranking.h"}},
      {"float_layer_norm", {"float_rows.h"}},
      {"float_matmul", {"float_matmul.h"}},
      {"gather", {"index.h"}},
      {"gather_slices", {"index.h"}},
      {"interpolate", {"resample.h"}},
      {"max_pool", {"float_pool.h"}},
      {"moments_of_runs", {"channel_moments.h"}},
      {"rank_lines", {"ranking.h", {"select_best", "order_best"}}},
      {"recurrent", {"recurrent.h"}},
      {"reduce", {"reduce.h"}},
      {"scatter_slices", {"index.h", {"copy_unclaimed", "claim_slices", "update_slices"}}},
      {"softmax", {"float_rows.h"}},
      {"standardizers_of_groups", {"channel_moments.h"}},
      {"suppress_boxes", {"suppression.h", {"keep_boxes", "list_boxes"}}}};
  const auto found = rewritten.find(kernel);
  return found != rewritten.end() ? &found->second : nullptr;
}

void add_rewritten(Lowering& to, const Step& step, KernelCall call, const Rewritten& own) {
  call.header = "cuda/" + own.file;
  call.function = nullptr;
  call.tasks = 1;
  call.scratch_bytes = 0;
  if (own.stages.empty()) to.add(step, call);
  for (const std::string& stage : own.stages) {
    call.kernel.name = stage;
    to.add(step, call);
  }
}

}  // namespace

void lower_gpu_portable(Lowering& to, const Step& step) {
  const Node& node = step.node();
  if (node.op == "Conv" || node.op == "ConvTranspose") {
    if (node.output()->type.count() != 0)
      (node.op == "Conv" ? lower_float_conv : lower_float_conv_transpose)(to, step);
    return;
  }
  if (node.op == "DynamicQuantizeLinear") return lower_dynamic_range(to, step);
  static const std::set<std::string> missing{"conv_integer", "matmul_integer"};
  KernelCall call = operator_of(node).kernel(node);
  if (missing.contains(call.kernel.name)) {
    fail_input(
        "node {}: {} has no GPU kernel; compile for a processor, or end the model ahead of it",
        quote(node.name), printable(node.op));
  }
  if (const Rewritten* own = find_rewritten(call.kernel.name))
    return add_rewritten(to, step, std::move(call), *own);
  call.tasks = gpu_tasks(count_of(node.output(0)), call.scratch_bytes);
  to.add(step, std::move(call));
}

}  // namespace quantc::codegen
