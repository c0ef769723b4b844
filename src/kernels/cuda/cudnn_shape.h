#pragma once

#ifdef QUANTC_CUDA_EMULATOR
#include "kernels/cuda/emulator/cudnn.h"
#else
#include <cudnn.h>
#endif

#include "kernels/cuda/api.h"
#include "kernels/cuda/float_conv_params.h"

namespace QUANTC_KERNELS::cuda {

inline void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw Failure(kFirstCudnnStatus + static_cast<int>(status));
}

inline const char* cudnn_text(int status) {
  return cudnnGetErrorString(static_cast<cudnnStatus_t>(status));
}

template <class Handle, auto Destroy>
Owned<Handle, Destroy> created(cudnnStatus_t (*create)(Handle*)) {
  Handle handle = nullptr;
  check(create(&handle));
  return Owned<Handle, Destroy>(handle);
}

/// cuDNN's descriptions of a convolution's tensors, weights and window.
struct CudnnShape {
  using Tensor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

  Tensor input = new_tensor();
  Tensor output = new_tensor();
  Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> weights =
      created<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor>(cudnnCreateFilterDescriptor);
  Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> window =
      created<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor>(
          cudnnCreateConvolutionDescriptor);

  CudnnShape(const CudnnConvParams& p, cudnnTensorFormat_t format, cudnnDataType_t type,
             cudnnDataType_t sum_type, cudnnMathType_t math) {
    const Window& w = p.window;
    check(cudnnSetTensor4dDescriptor(input.get(), format, type, w.batch, w.channels, w.y.input,
                                     w.x.input));
    check(cudnnSetTensor4dDescriptor(output.get(), format, type, w.batch, p.filters, w.y.output,
                                     w.x.output));
    check(cudnnSetFilter4dDescriptor(weights.get(), type, format, p.filters, w.channels / p.groups,
                                     w.y.kernel, w.x.kernel));
    check(cudnnSetConvolution2dDescriptor(window.get(), w.y.pad_begin, w.x.pad_begin, w.y.stride,
                                          w.x.stride, w.y.dilation, w.x.dilation,
                                          CUDNN_CROSS_CORRELATION, sum_type));
    check(cudnnSetConvolutionGroupCount(window.get(), p.groups));
    check(cudnnSetConvolutionMathType(window.get(), math));
  }

 private:
  static Tensor new_tensor() {
    return created<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>(
        cudnnCreateTensorDescriptor);
  }
};

}  // namespace QUANTC_KERNELS::cuda
