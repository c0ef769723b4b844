#pragma once

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// One piece of a layer's work. A kernel is `void kernel(const Params&, const Task&)`: it neither
/// allocates nor starts threads, and its tasks may run in any order, or at once.
///
/// Params holds only 4-byte fields. It is stored as bytes, so it must have no padding and read
/// the same on every target. Tensors have under 2^31 elements, so `int` indexes them.
struct Task {
  int index;
  int count;
  /// The task of this layer that last used `scratch`, whose contents are intact; otherwise -1.
  int previous;
  std::byte* scratch;
  const void* const* inputs;  ///< Null where an optional input is absent.
  void* const* outputs;
  /// A kernel that meets an index out of range sets this, and still reads only within its inputs.
  volatile int* stray_index = nullptr;

  template <class T>
  constexpr const T* input(int position) const {
    return static_cast<const T*>(inputs[position]);
  }
  template <class T>
  constexpr T* output(int position = 0) const {
    return static_cast<T*>(outputs[position]);
  }
  template <class T>
  QUANTC_PORTABLE T* scratch_as(size_t offset = 0) const {
    return reinterpret_cast<T*>(scratch + offset);
  }
  /// This task's even share of `total` items.
  constexpr Range share(int total) const { return part_of(total, index, count); }
};

using KernelFunction = void (*)(const void* params, const Task& task);

template <class Params>
const Params& params_for(void (* /*kernel*/)(const Params&, const Task&), const void* params) {
  return *static_cast<const Params*>(params);
}

/// Any kernel as a KernelFunction.
template <auto Kernel>
void erased(const void* params, const Task& task) {
  Kernel(params_for(Kernel, params), task);
}

}  // namespace QUANTC_KERNELS
