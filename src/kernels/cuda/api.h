#pragma once

#ifdef QUANTC_CUDA_EMULATOR
#include "kernels/cuda/emulator/runtime.h"
#else
#include <cuda_runtime.h>
#endif

#include <algorithm>
#include <exception>
#include <memory>

#include "kernels/runtime/arguments.h"

// The CUDA runtime's statuses as ours, and its objects with owners.

namespace QUANTC_KERNELS::cuda {

/// These follow Status. The numbers are part of the interface.
enum DeviceStatus {
  kNoDriver = 6,
  kNoSuchDevice,
  kWrongArchitecture,
  kOutOfDeviceMemory,
  kFirstCudnnStatus = 20'000,  ///< Plus a cudnnStatus_t.
};

struct Failure : std::exception {
  explicit Failure(int status) : status(status) {}
  int status;
};

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  switch (error) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorUnsupportedPtxVersion:
      throw Failure(kNoDriver);
    case cudaErrorNoDevice:
    case cudaErrorInvalidDevice:
      throw Failure(kNoSuchDevice);
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      throw Failure(kWrongArchitecture);
    case cudaErrorMemoryAllocation:
      throw Failure(kOutOfDeviceMemory);
    default:
      throw Failure(kFirstCudaStatus + static_cast<int>(error));
  }
}

/// Releasing fails only after an error that some call has reported, and has nobody to tell.
template <auto Function>
struct Release {
  template <class T>
  void operator()(T* handle) const {
    Function(handle);
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

using DeviceMemory = Owned<std::byte*, cudaFree>;
using PinnedMemory = Owned<std::byte*, cudaFreeHost>;
using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Zeroed, in the order of `stream`.
inline DeviceMemory device_memory(size_t bytes, cudaStream_t stream) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes + 1));
  DeviceMemory memory(static_cast<std::byte*>(block));
  check(cudaMemsetAsync(block, 0, bytes + 1, stream));
  return memory;
}

inline PinnedMemory pinned_memory(size_t bytes) {
  void* block = nullptr;
  const cudaError_t error = cudaMallocHost(&block, bytes + 1);
  if (error == cudaErrorMemoryAllocation) throw Failure(kOutOfMemory);  // the host's
  check(error);
  return PinnedMemory(static_cast<std::byte*>(block));
}

inline Stream new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

inline Event new_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return Event(event);
}

/// What `enqueue()` puts on `stream`, ready to launch in one call.
template <class Enqueue>
Graph capture(cudaStream_t stream, Enqueue enqueue) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (...) {
    failure = std::current_exception();  // the capture must end all the same
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream, &captured);
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(captured);
  if (failure) std::rethrow_exception(failure);
  check(ended);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiateWithFlags(&graph, captured, 0));
  return Graph(graph);
}

struct DeviceTraits {
  int cores = 0;
  bool graphs_overlap_kernels = false;

  explicit DeviceTraits(int device) {
    constexpr int kFirstThatCapturesOverlap = 12'030;
    int driver = 0;
    check(cudaDriverGetVersion(&driver));
    graphs_overlap_kernels = std::min(driver, CUDART_VERSION) >= kFirstThatCapturesOverlap;
    check(cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, device));
  }
};

/// Makes a device current, and then gives the calling thread its own back.
class OnDevice {
 public:
  explicit OnDevice(int device) : device_(device) {
    check(cudaGetDevice(&previous_));
    check(cudaSetDevice(device));
  }
  ~OnDevice() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  int device_;
  int previous_ = 0;
};

}  // namespace QUANTC_KERNELS::cuda
