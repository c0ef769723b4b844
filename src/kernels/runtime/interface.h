#pragma once

#include <algorithm>
#include <system_error>

#include "kernels/common/cores.h"
#include "kernels/runtime/profile.h"

// The C interface of a compiled library, less the names. No exception leaves it.

namespace QUANTC_KERNELS {

/// The numbers are part of the interface.
enum Status { kOk, kNullArgument, kBadOptions, kOutOfMemory, kUnsupportedProcessor, kNoThreads };

inline const char* status_text(int status) {
  constexpr const char* kTexts[] = {
      "no error",
      "a pointer argument is null",
      "quantc_options has a field out of range, or one that this library does not know",
      "out of memory",
      "this processor lacks the instructions that the library was compiled for",
      "the system refused to start a thread",
  };
  return status >= kOk && status <= kNoThreads ? kTexts[status] : "unknown status";
}

/// `options` is a quantc_options of any version, or null. Returns -1 if it cannot be honoured.
inline int requested_threads(const void* options) {
  struct Known {
    uint32_t size;
    int32_t threads;
    int32_t device;
  } known{};
  constexpr uint32_t kLargestSize = 4096;
  if (options == nullptr) return usable_cores();
  std::memcpy(&known.size, options, sizeof known.size);
  const size_t size = known.size == 0 ? sizeof known : known.size;
  if (size > kLargestSize || size % 4 != 0) return -1;
  std::memcpy(&known, options, std::min(size, sizeof known));
  const auto* bytes = static_cast<const unsigned char*>(options);
  const bool asks_for_more = std::any_of(bytes + std::min(size, sizeof known), bytes + size,
                                         [](unsigned char byte) { return byte != 0; });
  if (asks_for_more || known.device != 0 || known.threads < 0 || known.threads > kMostThreads)
    return -1;
  // Threads beyond the cores that may run them would only wait for each other.
  return std::min(known.threads > 0 ? known.threads : kMostThreads, usable_cores());
}

/// Handle is the library's opaque context type, derived from Context. The program is null if
/// none suits the processor.
template <class Handle>
Status create(const Program* program, const void* options, Handle** out) {
  if (out == nullptr) return kNullArgument;
  *out = nullptr;
  if (program == nullptr) return kUnsupportedProcessor;
  try {
    const int threads = requested_threads(options);
    if (threads < 0) return kBadOptions;
    *out = new Handle(*program, threads);
    return kOk;
  } catch (const std::system_error&) {
    return kNoThreads;
  } catch (const std::exception&) {
    return kOutOfMemory;
  }
}

inline Status run(Context* context, const void* const* inputs, void* const* outputs) {
  if (context == nullptr) return kNullArgument;
  const auto has_null = [](const auto* buffers, size_t count) {
    return count > 0 &&
           (buffers == nullptr || std::find(buffers, buffers + count, nullptr) != buffers + count);
  };
  if (has_null(inputs, context->program().inputs.size()) ||
      has_null(outputs, context->program().outputs.size()))
    return kNullArgument;
  context->run(inputs, outputs);
  return kOk;
}

inline Status profile(Context* context, const void* const* inputs, void* const* outputs, int runs,
                      const char** json) {
  if (json == nullptr) return kNullArgument;
  if (const Status status = run(context, inputs, outputs); status != kOk) return status;
  try {
    context->report() = profile_json(*context, inputs, outputs, std::max(runs, 1));
    *json = context->report().c_str();
    return kOk;
  } catch (const std::system_error&) {
    return kNoThreads;
  } catch (const std::exception&) {
    return kOutOfMemory;
  }
}

}  // namespace QUANTC_KERNELS
