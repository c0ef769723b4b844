#pragma once

#include <span>

#include "kernels/cuda/api.h"
#include "kernels/cuda/layout.h"
#include "kernels/runtime/plan.h"

// What code generation writes for a GPU: a table of launches over planned device memory.

namespace QUANTC_KERNELS::cuda {

/// A kernel's device memory.
struct Buffers {
  const void* inputs[kMostInputs];  ///< Null where an optional input is absent.
  void* outputs[kMostOutputs];
  std::byte* scratch;
  unsigned* counters;  ///< kMostSplitTiles of them, which are zero between kernels.
  volatile int* stray_index = nullptr;  ///< As Task has it, in the host's memory.

  template <class T>
  constexpr const T* input(int position) const {
    return static_cast<const T*>(inputs[position]);
  }
  template <class T>
  constexpr T* output(int position = 0) const {
    return static_cast<T*>(outputs[position]);
  }
  /// For the parts of a portable kernel.
  constexpr Task as_task() const { return {0, 1, -1, scratch, inputs, outputs, stray_index}; }
};

/// A step is a host function, `void step(const Params&, const Launch&)`, that enqueues its kernels.
struct Launch {
  const Plan::Fitted& step;
  Buffers buffers;
  cudaStream_t stream;
  const DeviceTraits& device;
  /// Every other step starts where the one before it ended, whose results are still in the cache.
  bool backwards;
  /// For cuDNN, which keeps its state here; one for each context and shape.
  std::shared_ptr<void>& library;
};

template <class Params>
const Params& params_for(void (* /*step*/)(const Params&, const Launch&), const void* params) {
  return *static_cast<const Params*>(params);
}

template <auto Function>
void erased(const void* params, const Launch& launch) {
  Function(params_for(Function, params), launch);
}

using EnqueueFunction = void (*)(const void* params, const Launch& launch);
using Step = StepOf<EnqueueFunction>;

template <auto Function>
inline constexpr Step::Kernel kernel{erased<Function>, fit_for(Function)};

struct Program : ProgramOf<EnqueueFunction> {
  /// Enqueues multiplies alone, and returns their number.
  int64_t (*multiply_for_peak)(const Launch& launch);
  const char* (*cudnn_text)(int status);  ///< Null unless cuDNN is linked.
};

}  // namespace QUANTC_KERNELS::cuda
