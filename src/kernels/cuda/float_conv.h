#pragma once

#include <bit>
#include <map>

#include "kernels/cuda/cudnn_conv.h"
#include "kernels/cuda/launch.h"

namespace QUANTC_KERNELS::cuda {

/// One context's float convolutions. Each is prepared when it is first met, which is before the
/// network is captured.
class Cudnn {
 public:
  void enqueue(const CudnnConvParams& p, const Launch& launch) {
    const Buffers& b = launch.buffers;
    const std::array<const void*, 3> tensors{b.inputs[0], b.inputs[1], b.outputs[0]};
    check(cudnnSetStream(handle_.get(), launch.stream));
    if (!plans_.contains(&p)) prepare(p, tensors, launch.stream);
    plans_.at(&p).enqueue(handle_.get(), tensors, workspace_.get());
  }

 private:
  /// True fp32, with the same bits on every run, in modest memory. The tensor cores would round the
  /// operands to TF32's ten bits.
  void prepare(const CudnnConvParams& p, std::span<const void* const> tensors,
               cudaStream_t stream) {
    constexpr int64_t kMostWorkspaceBytes = 256 << 20;
    constexpr std::array kShunned{
        CUDNN_NUMERICAL_NOTE_TENSOR_CORE, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS,
        CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC};
    uintptr_t bits = kCallersAlignment;
    for (const void* tensor : tensors) bits |= reinterpret_cast<uintptr_t>(tensor);
    const CudnnFormat format{CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, false,
                             int64_t{1} << std::countr_zero(bits)};
    const std::vector<CudnnPlan> found =
        ranked_plans(handle_.get(), convolution_of(p, format), kShunned, kMostWorkspaceBytes, 1);
    if (found.empty()) check(CUDNN_STATUS_NOT_SUPPORTED);
    if (found[0].workspace_bytes > workspace_bytes_) {
      check(cudaStreamSynchronize(stream));  // earlier layers may be using the old one
      workspace_ = device_memory(found[0].workspace_bytes, stream);
      workspace_bytes_ = found[0].workspace_bytes;
    }
    plans_.emplace(&p, found[0]);
  }

  Owned<cudnnHandle_t, cudnnDestroy> handle_ = new_cudnn_handle();
  DeviceMemory workspace_;
  int64_t workspace_bytes_ = 0;
  std::map<const CudnnConvParams*, CudnnPlan> plans_;
};

/// The inputs are the data and the weights, in ONNX's order.
inline void cudnn_conv(const CudnnConvParams& p, const Launch& launch) {
  if (!launch.library) launch.library = std::make_shared<Cudnn>();
  static_cast<Cudnn*>(launch.library.get())->enqueue(p, launch);
}

/// Moves planes by the window's padding into a frame of another size, with zeros around them, and
/// adds each channel's bias if there is one. With no move, it may work in place.
struct Reframe : Kernel<> {
  static QUANTC_GPU void run(const Window& w, const Buffers& buffers, int item) {
    const int plane = item / w.output_pixels();
    const int y = w.y.source(item / w.x.output % w.y.output, 0);
    const int x = w.x.source(item % w.x.output, 0);
    float value = 0;
    if (w.y.inside(y) && w.x.inside(x))
      value = buffers.input<float>(0)[(plane * w.y.input + y) * w.x.input + x];
    if (const auto* bias = buffers.input<float>(1)) value += bias[plane % w.channels];
    buffers.output<float>()[item] = value;
  }
};

inline void reframe(const Window& w, const Launch& launch) {
  start<Reframe>(w, w.batch * w.channels * w.output_pixels(), launch);
}

}  // namespace QUANTC_KERNELS::cuda
