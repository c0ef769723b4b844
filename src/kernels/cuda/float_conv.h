#pragma once

#include <map>

#include "kernels/cuda/cudnn_shape.h"
#include "kernels/cuda/launch.h"

namespace QUANTC_KERNELS::cuda {

/// One context's float convolutions. Each is prepared when it is first met, which is before the
/// network is captured.
class Cudnn {
 public:
  void enqueue(const CudnnConvParams& p, const Launch& launch) {
    constexpr float kOne = 1;
    constexpr float kZero = 0;
    check(cudnnSetStream(handle_.get(), launch.stream));
    const Layer& layer = prepared(p, launch.stream);
    const CudnnShape& s = layer.shape;
    const Buffers& b = launch.buffers;
    if (p.is_transposed != 0) {
      check(cudnnConvolutionBackwardData(
          handle_.get(), &kOne, s.weights.get(), b.inputs[1], s.output.get(), b.inputs[0],
          s.window.get(), static_cast<cudnnConvolutionBwdDataAlgo_t>(layer.algorithm),
          workspace_.get(), workspace_bytes_, &kZero, s.input.get(), b.outputs[0]));
    } else {
      check(cudnnConvolutionForward(
          handle_.get(), &kOne, s.input.get(), b.inputs[0], s.weights.get(), b.inputs[1],
          s.window.get(), static_cast<cudnnConvolutionFwdAlgo_t>(layer.algorithm), workspace_.get(),
          workspace_bytes_, &kZero, s.output.get(), b.outputs[0]));
    }
  }

 private:
  static constexpr int kMostAlgorithms = 16;
  static constexpr size_t kMostWorkspaceBytes = size_t{256} << 20;

  struct Layer {
    CudnnShape shape;
    int algorithm = 0;
  };

  /// The first of cuDNN's ranking that gives the same bits on every run, in modest memory.
  template <class Candidate>
  static auto first_suitable(const Candidate* candidates, int count) {
    for (const Candidate& one : std::span(candidates, count)) {
      if (one.status == CUDNN_STATUS_SUCCESS && one.determinism == CUDNN_DETERMINISTIC &&
          one.memory <= kMostWorkspaceBytes)
        return one.algo;
    }
    throw Failure(kFirstCudnnStatus + static_cast<int>(CUDNN_STATUS_NOT_SUPPORTED));
  }

  /// Returns the bytes of workspace that the algorithm needs.
  size_t choose_algorithm(Layer& layer, bool is_transposed) const {
    const CudnnShape& s = layer.shape;
    int count = 0;
    size_t bytes = 0;
    if (is_transposed) {
      cudnnConvolutionBwdDataAlgoPerf_t ranking[kMostAlgorithms];
      check(cudnnGetConvolutionBackwardDataAlgorithm_v7(
          handle_.get(), s.weights.get(), s.output.get(), s.window.get(), s.input.get(),
          kMostAlgorithms, &count, ranking));
      const auto algorithm = first_suitable(ranking, count);
      check(cudnnGetConvolutionBackwardDataWorkspaceSize(handle_.get(), s.weights.get(),
                                                         s.output.get(), s.window.get(),
                                                         s.input.get(), algorithm, &bytes));
      layer.algorithm = algorithm;
    } else {
      cudnnConvolutionFwdAlgoPerf_t ranking[kMostAlgorithms];
      check(cudnnGetConvolutionForwardAlgorithm_v7(handle_.get(), s.input.get(), s.weights.get(),
                                                   s.window.get(), s.output.get(), kMostAlgorithms,
                                                   &count, ranking));
      const auto algorithm = first_suitable(ranking, count);
      check(cudnnGetConvolutionForwardWorkspaceSize(handle_.get(), s.input.get(), s.weights.get(),
                                                    s.window.get(), s.output.get(), algorithm,
                                                    &bytes));
      layer.algorithm = algorithm;
    }
    return bytes;
  }

  const Layer& prepared(const CudnnConvParams& p, cudaStream_t stream) {
    if (const auto known = layers_.find(&p); known != layers_.end()) return known->second;
    // The default arithmetic would round the operands to TF32's ten bits.
    Layer layer{{p, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_FMA_MATH}};
    const size_t bytes = choose_algorithm(layer, p.is_transposed != 0);
    if (bytes > workspace_bytes_) {
      check(cudaStreamSynchronize(stream));  // earlier layers may be using the old one
      workspace_ = device_memory(bytes, stream);
      workspace_bytes_ = bytes;
    }
    return layers_.emplace(&p, std::move(layer)).first->second;
  }

  Owned<cudnnHandle_t, cudnnDestroy> handle_ = created<cudnnHandle_t, cudnnDestroy>(cudnnCreate);
  DeviceMemory workspace_;
  size_t workspace_bytes_ = 0;
  std::map<const CudnnConvParams*, Layer> layers_;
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
