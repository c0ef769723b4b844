#pragma once

#include <map>
#include <utility>

#include "kernels/cuda/emulator/streams.h"

// The part of the CUDA runtime that libraries use, for a machine with two small GPUs.
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's

namespace QUANTC_KERNELS::cuda {

enum cudaError_t : int {
  cudaSuccess = 0,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorStubLibrary = 34,
  cudaErrorInsufficientDriver = 35,
  cudaErrorInvalidDeviceFunction = 98,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorUnsupportedPtxVersion = 222,
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };
enum cudaMemcpyKind { cudaMemcpyDefault };
enum cudaStreamCaptureMode { cudaStreamCaptureModeThreadLocal };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaLaunchAttributeID { cudaLaunchAttributeProgrammaticStreamSerialization };
inline constexpr int CUDART_VERSION = 13'000;
enum : unsigned { cudaEventDefault, cudaStreamNonBlocking, cudaEventDisableTiming };

using cudaStream_t = emulator::Queue*;
using cudaEvent_t = emulator::Mark*;
using cudaGraph_t = std::vector<emulator::Work>*;
using cudaGraphExec_t = cudaGraph_t;

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

struct cudaFuncAttributes {
  int ptxVersion;
};

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  struct {
    int programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  struct {
    unsigned x, y, z;
  } gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t /*error*/) {
  return "the emulator's CUDA failed";
}

inline cudaError_t cudaGetDevice(int* device) {
  return emulator::call<cudaError_t>(__func__,
                                     [&] { *device = emulator::Device::instance().current; });
}

inline cudaError_t cudaSetDevice(int device) {
  if (device > 1) return cudaErrorInvalidDevice;
  return emulator::call<cudaError_t>(__func__,
                                     [&] { emulator::Device::instance().current = device; });
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*which*/, int /*device*/) {
  return emulator::call<cudaError_t>(__func__, [&] { *value = 1; });
}

inline cudaError_t cudaDriverGetVersion(int* version) {
  return emulator::call<cudaError_t>(__func__, [&] { *version = CUDART_VERSION; });
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* /*kernel*/) {
  return emulator::call<cudaError_t>(__func__,
                                     [&] { attributes->ptxVersion = QUANTC_CUDA_EMULATOR; });
}

/// What a kernel has asked for beyond the usual.
inline int& allowed_shared_bytes(void (*kernel)()) {
  static std::map<void (*)(), int> allowed;
  return allowed.try_emplace(kernel, 48 << 10).first->second;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute /*which*/, int bytes) {
  return emulator::call<cudaError_t>(
      __func__, [&] { allowed_shared_bytes(reinterpret_cast<void (*)()>(kernel)) = bytes; });
}

/// So few that small layers have several tiles for a block.
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel* /*kernel*/,
                                                          int /*threads*/, size_t /*bytes*/) {
  return emulator::call<cudaError_t>(__func__, [&] { *blocks = 2; });
}

inline cudaError_t allocate_as(const char* function, void** block, size_t bytes) {
  emulator::require(!emulator::Device::instance().is_capturing,
                    "memory is allocated during a capture");
  return emulator::call<cudaError_t>(function, [&] {
    emulator::require(posix_memalign(block, 256, bytes) == 0, "the host has too little memory");
    std::memset(emulator::Device::instance().own(*block), emulator::kGarbage, bytes);
  });
}

inline cudaError_t cudaMalloc(void** block, size_t bytes) {
  return allocate_as(__func__, block, bytes);
}

inline cudaError_t cudaMallocHost(void** block, size_t bytes) {
  return allocate_as(__func__, block, bytes);
}

/// The emulator's callers have only the host's memory, so its address says what it stands for: the
/// second device's from a page's start, the first's from its middle.
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes,
                                            const void* pointer) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) % 4096;
  return emulator::call<cudaError_t>(__func__, [&] {
    *attributes = {offset % 2048 == 0 ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered,
                   offset == 0 ? 1 : 0};
  });
}

inline cudaError_t cudaFree(void* block) {
  emulator::Device::instance().disown();
  std::free(block);
  return cudaSuccess;
}

inline cudaError_t cudaFreeHost(void* block) { return cudaFree(block); }

inline cudaError_t submit_as(const char* function, cudaStream_t stream,
                             const emulator::Work& work) {
  return emulator::call<cudaError_t>(function, [&] { emulator::submit(stream, work); });
}

inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return submit_as(__func__, stream, [=] { std::memset(to, value, bytes); });
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                                   cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return submit_as(__func__, stream, [=] { std::memcpy(to, from, bytes); });
}

template <class... Params, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Params...),
                               const Arguments&... arguments) {
  static_assert((sizeof(Params) + ...) <= 4096, "a kernel's parameters must fit 4 KB");
  emulator::require(config->gridDim.x > 0 && config->blockDim.x == kBlockThreads, "a bad grid");
  emulator::require(std::cmp_less_equal(config->dynamicSmemBytes,
                                        allowed_shared_bytes(reinterpret_cast<void (*)()>(kernel))),
                    "a kernel takes more shared memory than it has asked for");
  emulator::require(config->numAttrs == 0 || QUANTC_CUDA_EMULATOR >= 90,
                    "kernels overlap from sm_90 on");
  return submit_as(__func__, config->stream, [=, own = *config] {
    emulator::Grid::instance().run(static_cast<int>(own.gridDim.x), own.dynamicSmemBytes,
                                   [&] { kernel(arguments...); });
  });
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return emulator::create<cudaError_t>(__func__, stream);
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  emulator::require(!stream->captured, "a capture was never ended");
  return emulator::destroy<cudaError_t>(stream);
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  emulator::require(!stream->captured, "a stream is awaited during its capture");
  const auto status = emulator::call<cudaError_t>(__func__, [&] { stream->drain(); });
  stream->pending.clear();
  return status;
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return emulator::create<cudaError_t>(__func__, event);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return emulator::destroy<cudaError_t>(event);
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->queue = stream;
  return submit_as(__func__, stream, [=] { *event = {nullptr, std::chrono::steady_clock::now()}; });
}

inline void reach(cudaEvent_t event) {
  if (event->queue != nullptr) event->queue->drain();
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return emulator::call<cudaError_t>(__func__, [&] { reach(event); });
}

inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  emulator::require(stream == nullptr || !stream->captured, "a capture waits for work outside it");
  return emulator::call<cudaError_t>(__func__, [&] { reach(event); });
}

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t from, cudaEvent_t to) {
  emulator::require(from->queue == nullptr && to->queue == nullptr, "an event is read too early");
  return emulator::call<cudaError_t>(__func__, [&] {
    *milliseconds = std::chrono::duration<float, std::milli>(to->time - from->time).count();
  });
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return emulator::call<cudaError_t>(__func__, [&] {
    stream->captured = std::make_unique<std::vector<emulator::Work>>();
    emulator::Device::instance().is_capturing = true;
  });
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return emulator::call<cudaError_t>(__func__, [&] {
    *status = stream != nullptr && stream->captured ? cudaStreamCaptureStatusActive
                                                    : cudaStreamCaptureStatusNone;
  });
}

inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  auto captured = std::move(stream->captured);
  emulator::Device::instance().is_capturing = false;
  return emulator::call<cudaError_t>(
      __func__, [&] { *graph = emulator::Device::instance().own(captured.release()); });
}

inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                 uint64_t /*flags*/) {
  const auto status = emulator::create<cudaError_t>(__func__, executable);
  if (status == cudaSuccess) **executable = *graph;
  return status;
}

inline cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  emulator::require(stream == nullptr || !stream->captured, "a graph is launched during a capture");
  return submit_as(__func__, stream, [nodes = *graph] {
    for (const emulator::Work& work : nodes) work();
  });
}

inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return emulator::destroy<cudaError_t>(graph);
}
inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return cudaGraphDestroy(graph); }

}  // namespace QUANTC_KERNELS::cuda

// NOLINTEND(readability-identifier-naming)
