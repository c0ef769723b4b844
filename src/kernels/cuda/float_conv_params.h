#pragma once

#include "kernels/common/window.h"

namespace QUANTC_KERNELS::cuda {

/// A convolution as cuDNN takes it, padded alike on both sides. A transposed one runs backwards,
/// from the window's output to its input.
struct CudnnConvParams {
  Window window;
  int filters;
  int groups;
  int is_transposed;
};

}  // namespace QUANTC_KERNELS::cuda
