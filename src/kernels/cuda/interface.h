#pragma once

#include "kernels/cuda/profile.h"

// The C interface of a library for a GPU, less the names. No exception leaves it.

namespace QUANTC_KERNELS::cuda {

inline const char* status_text(const Program* program, int status) {
  switch (status) {
    case kNoDriver:
      return "there is no NVIDIA driver, or it is older than the CUDA Toolkit that built the "
             "library";
    case kNoSuchDevice:
      return "there is no NVIDIA GPU, or none with the number that was asked for";
    case kWrongArchitecture:
      return "the library has no code for this GPU's architecture; compile it with that "
             "--cuda-arch";
    case kOutOfDeviceMemory:
      return "the GPU has too little free memory; stop other work on it, or compile with a smaller "
             "--batch";
    default:
      break;
  }
  if (status >= kFirstCudnnStatus && program->cudnn_text != nullptr)
    return program->cudnn_text(status - kFirstCudnnStatus);
  if (status >= kFirstCudaStatus && status < kFirstCudnnStatus)
    return cudaGetErrorString(static_cast<cudaError_t>(status - kFirstCudaStatus));
  return QUANTC_KERNELS::status_text(program, status);
}

template <class Body>
int on_device(int device, Body body) {
  try {
    const OnDevice scope(device);
    body();
    return kOk;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception&) {
    return kOutOfMemory;
  }
}

template <class Body>
int in_context(const Context& context, Body body) {
  if (context.is_inherited())
    return kFirstCudaStatus + static_cast<int>(cudaErrorInitializationError);
  return on_device(context.device(), body);
}

/// Handle is the library's opaque context type, derived from Context.
template <class Handle>
int create(const Program* program, const void* options, Handle** out) {
  if (out == nullptr) return kNullArgument;
  *out = nullptr;
  const auto known = read_options(options);
  if (!known) return kBadOptions;
  return on_device(known->device, [&] { *out = new Handle(*program, known->device); });
}

using QUANTC_KERNELS::output_shape;

inline int reshape(Context* context, const int64_t* const* shapes) {
  if (context == nullptr) return kNullArgument;
  return in_context(*context, [&] { context->reshape(shapes); });
}

inline int run(Context* context, const void* const* inputs, void* const* outputs) {
  if (lacks_arguments(context, inputs, outputs)) return kNullArgument;
  return in_context(*context, [&] { context->run(inputs, outputs); });
}

inline int enqueue(Context* context, const void* const* inputs, void* const* outputs,
                   void* stream) {
  if (lacks_arguments(context, inputs, outputs)) return kNullArgument;
  return in_context(*context,
                    [&] { context->enqueue(inputs, outputs, static_cast<cudaStream_t>(stream)); });
}

inline int profile(Context* context, const void* const* inputs, void* const* outputs, int runs,
                   const char** json) {
  if (json == nullptr || lacks_arguments(context, inputs, outputs)) return kNullArgument;
  return in_context(*context, [&] {
    context->run(inputs, outputs);
    *json = profile_json(*context, std::max(runs, 1));
    context->take_stray_index();  // the steps read whatever the arena held
    if (*json == nullptr) throw Failure(kOutOfMemory);
  });
}

template <class Handle>
void destroy(Handle* context) {
  if (context == nullptr || context->is_inherited()) return;
  std::unique_ptr<Handle> owner(context);  // for a device that no longer answers
  on_device(context->device(), [&] {
    context->wait();
    owner.reset();
  });
}

}  // namespace QUANTC_KERNELS::cuda
