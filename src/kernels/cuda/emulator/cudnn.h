#pragma once

#include <bit>

#include "kernels/common/window.h"
#include "kernels/cuda/emulator/runtime.h"

// The part of cuDNN that libraries use: float convolutions over NCHW, in plain loops.
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's

namespace QUANTC_KERNELS::cuda {

enum cudnnStatus_t : int {
  CUDNN_STATUS_SUCCESS = 0,
  CUDNN_STATUS_NOT_SUPPORTED = 3000,
};
enum cudnnTensorFormat_t { CUDNN_TENSOR_NCHW };
enum cudnnDataType_t { CUDNN_DATA_FLOAT };
enum cudnnMathType_t { CUDNN_DEFAULT_MATH, CUDNN_FMA_MATH };
enum cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION };
enum cudnnDeterminism_t { CUDNN_NON_DETERMINISTIC, CUDNN_DETERMINISTIC };
enum cudnnConvolutionFwdAlgo_t : int {};
using cudnnConvolutionBwdDataAlgo_t = cudnnConvolutionFwdAlgo_t;

struct cudnnConvolutionFwdAlgoPerf_t {
  cudnnConvolutionFwdAlgo_t algo;
  cudnnStatus_t status;
  size_t memory;
  cudnnDeterminism_t determinism;
};
using cudnnConvolutionBwdDataAlgoPerf_t = cudnnConvolutionFwdAlgoPerf_t;

namespace emulator {

struct Extents {
  int n, c, h, w;
  int count() const { return n * c * h * w; }
};

struct Sliding {
  WindowAxis y;
  WindowAxis x;
  int groups = 1;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
};

/// The only algorithm that a library should take from the ranking.
inline constexpr auto kSoundAlgorithm = static_cast<cudnnConvolutionFwdAlgo_t>(2);

struct Convolution {
  Extents input;
  Extents weights;
  Sliding window;
  Extents output;

  size_t workspace_bytes() const { return sizeof(float) * weights.count(); }

  /// Calls `body(input index, weight index, output index)` for every product.
  template <class Body>
  void for_each_product(Body body) const {
    const int depth = weights.c * weights.h * weights.w;
    for (int out = 0; out < output.count(); ++out) {
      const int plane = out / (output.h * output.w);
      const int filter = plane % output.c;
      const int first =
          plane / output.c * input.c + filter / (output.c / window.groups) * weights.c;
      for (int k = 0; k < depth; ++k) {
        const int y = window.y.source(out / output.w % output.h, k / weights.w % weights.h);
        const int x = window.x.source(out % output.w, k % weights.w);
        if (y < 0 || y >= input.h || x < 0 || x >= input.w) continue;
        body(((first + k / (weights.h * weights.w)) * input.h + y) * input.w + x,
             filter * depth + k, out);
      }
    }
  }

  /// By default cuDNN rounds them to TF32's ten bits.
  float operand(const void* tensor, int index) const {
    const float value = static_cast<const float*>(tensor)[index];
    if (window.math == CUDNN_FMA_MATH) return value;
    return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000) & ~0x1FFFU);
  }

  void check(cudnnConvolutionFwdAlgo_t algorithm, size_t workspace) const {
    const auto fits = [](const WindowAxis& axis, int from, int kernel, int to) {
      const int room = from + 2 * axis.pad_begin - (kernel - 1) * axis.dilation - 1;
      return axis.pad_begin >= 0 && room >= 0 && to == room / axis.stride + 1;
    };
    require(input.n == output.n && input.c == weights.c * window.groups && output.c == weights.n &&
                fits(window.y, input.h, weights.h, output.h) &&
                fits(window.x, input.w, weights.w, output.w),
            "cuDNN's descriptors disagree");
    require(algorithm == kSoundAlgorithm && workspace >= workspace_bytes(),
            "cuDNN gets an unsound algorithm, or too little workspace");
  }
};

inline cudnnStatus_t rank(const char* function, int* count, cudnnConvolutionFwdAlgoPerf_t* list) {
  return call<cudnnStatus_t>(function, [&] {
    *count = 4;
    list[0] = {{}, CUDNN_STATUS_NOT_SUPPORTED, 0, CUDNN_DETERMINISTIC};
    list[1] = {{}, CUDNN_STATUS_SUCCESS, 0, CUDNN_NON_DETERMINISTIC};
    list[2] = {{}, CUDNN_STATUS_SUCCESS, SIZE_MAX, CUDNN_DETERMINISTIC};
    list[3] = {kSoundAlgorithm, CUDNN_STATUS_SUCCESS, 0, CUDNN_DETERMINISTIC};
  });
}

}  // namespace emulator

using cudnnHandle_t = cudaStream_t*;
using cudnnTensorDescriptor_t = emulator::Extents*;
using cudnnFilterDescriptor_t = emulator::Extents*;
using cudnnConvolutionDescriptor_t = emulator::Sliding*;

inline const char* cudnnGetErrorString(cudnnStatus_t /*status*/) {
  return "the emulator's cuDNN failed";
}

template <class T>
cudnnStatus_t create_for_cudnn(T** object) {
  return emulator::create<cudnnStatus_t>("cudnnCreate", object);
}

inline constexpr auto cudnnCreate = create_for_cudnn<cudaStream_t>;
inline constexpr auto cudnnCreateTensorDescriptor = create_for_cudnn<emulator::Extents>;
inline constexpr auto cudnnCreateFilterDescriptor = create_for_cudnn<emulator::Extents>;
inline constexpr auto cudnnCreateConvolutionDescriptor = create_for_cudnn<emulator::Sliding>;
inline constexpr auto cudnnDestroy = emulator::destroy<cudnnStatus_t, cudaStream_t>;
inline constexpr auto cudnnDestroyTensorDescriptor =
    emulator::destroy<cudnnStatus_t, emulator::Extents>;
inline constexpr auto cudnnDestroyFilterDescriptor = cudnnDestroyTensorDescriptor;
inline constexpr auto cudnnDestroyConvolutionDescriptor =
    emulator::destroy<cudnnStatus_t, emulator::Sliding>;

inline cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return emulator::call<cudnnStatus_t>(__func__, [&] { *handle = stream; });
}

inline cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t,
                                                cudnnDataType_t, int n, int c, int h, int w) {
  return emulator::call<cudnnStatus_t>(__func__, [&] { *tensor = {n, c, h, w}; });
}

inline cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t,
                                                cudnnTensorFormat_t, int k, int c, int h, int w) {
  return emulator::call<cudnnStatus_t>(__func__, [&] { *filter = {k, c, h, w}; });
}

inline cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t window, int pad_h,
                                                     int pad_w, int stride_h, int stride_w,
                                                     int dilation_h, int dilation_w,
                                                     cudnnConvolutionMode_t, cudnnDataType_t) {
  return emulator::call<cudnnStatus_t>(__func__, [&] {
    window->y = {.stride = stride_h, .dilation = dilation_h, .pad_begin = pad_h};
    window->x = {.stride = stride_w, .dilation = dilation_w, .pad_begin = pad_w};
  });
}

inline cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t window, int count) {
  return emulator::call<cudnnStatus_t>(__func__, [&] { window->groups = count; });
}

inline cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t window,
                                                 cudnnMathType_t math) {
  return emulator::call<cudnnStatus_t>(__func__, [&] { window->math = math; });
}

inline cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(
    cudnnHandle_t, cudnnTensorDescriptor_t, cudnnFilterDescriptor_t, cudnnConvolutionDescriptor_t,
    cudnnTensorDescriptor_t, int, int* count, cudnnConvolutionFwdAlgoPerf_t* ranking) {
  return emulator::rank(__func__, count, ranking);
}

inline cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t, cudnnFilterDescriptor_t, cudnnTensorDescriptor_t, cudnnConvolutionDescriptor_t,
    cudnnTensorDescriptor_t, int, int* count, cudnnConvolutionBwdDataAlgoPerf_t* ranking) {
  return emulator::rank(__func__, count, ranking);
}

inline cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t window, cudnnTensorDescriptor_t y, cudnnConvolutionFwdAlgo_t,
    size_t* bytes) {
  return emulator::call<cudnnStatus_t>(__func__, [&] {
    *bytes = emulator::Convolution{*x, *w, *window, *y}.workspace_bytes();
  });
}

inline cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t handle, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t dy,
    cudnnConvolutionDescriptor_t window, cudnnTensorDescriptor_t dx,
    cudnnConvolutionBwdDataAlgo_t algorithm, size_t* bytes) {
  return cudnnGetConvolutionForwardWorkspaceSize(handle, dx, w, window, dy, algorithm, bytes);
}

/// `result` is `count` floats, which become alpha times the products that `add` brings.
template <class Add>
cudnnStatus_t convolve_as(const char* function, cudnnHandle_t handle,
                          const emulator::Convolution& conv, const void* alpha, const void* beta,
                          void* workspace, void* result, int count, Add add) {
  emulator::require(*static_cast<const float*>(alpha) == 1 && *static_cast<const float*>(beta) == 0,
                    "the emulator's cuDNN does not blend");
  return static_cast<cudnnStatus_t>(submit_as(function, *handle, [=] {
    std::memset(workspace, emulator::kGarbage, conv.workspace_bytes());
    std::fill_n(static_cast<float*>(result), count, 0.0F);
    conv.for_each_product(add);
  }));
}

inline cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha,
                                             cudnnTensorDescriptor_t x_shape, const void* x,
                                             cudnnFilterDescriptor_t w_shape, const void* w,
                                             cudnnConvolutionDescriptor_t window,
                                             cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                             size_t workspace_bytes, const void* beta,
                                             cudnnTensorDescriptor_t y_shape, void* y) {
  const emulator::Convolution conv{*x_shape, *w_shape, *window, *y_shape};
  conv.check(algorithm, workspace_bytes);
  return convolve_as(__func__, handle, conv, alpha, beta, workspace, y, y_shape->count(),
                     [=](int in, int weight, int out) {
                       static_cast<float*>(y)[out] += conv.operand(x, in) * conv.operand(w, weight);
                     });
}

inline cudnnStatus_t cudnnConvolutionBackwardData(
    cudnnHandle_t handle, const void* alpha, cudnnFilterDescriptor_t w_shape, const void* w,
    cudnnTensorDescriptor_t dy_shape, const void* dy, cudnnConvolutionDescriptor_t window,
    cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace, size_t workspace_bytes,
    const void* beta, cudnnTensorDescriptor_t dx_shape, void* dx) {
  const emulator::Convolution conv{*dx_shape, *w_shape, *window, *dy_shape};
  conv.check(algorithm, workspace_bytes);
  return convolve_as(__func__, handle, conv, alpha, beta, workspace, dx, dx_shape->count(),
                     [=](int in, int weight, int out) {
                       static_cast<float*>(dx)[in] +=
                           conv.operand(dy, out) * conv.operand(w, weight);
                     });
}

}  // namespace QUANTC_KERNELS::cuda

// NOLINTEND(readability-identifier-naming)
