#pragma once

#include <algorithm>
#include <system_error>

#include "kernels/runtime/arguments.h"
#include "kernels/runtime/profile.h"

// The C interface of a compiled library, less the names. No exception leaves it.

namespace QUANTC_KERNELS {

/// Handle is the library's opaque context type, derived from Context. The program is null if
/// none suits the processor.
template <class Handle>
Status create(const Program* program, const void* options, Handle** out) {
  if (out == nullptr) return kNullArgument;
  *out = nullptr;
  if (program == nullptr) return kUnsupportedProcessor;
  try {
    const std::optional<Options> known = read_options(options);
    if (!known || known->device != 0) return kBadOptions;
    *out = new Handle(*program, granted_threads(known->threads));
    return kOk;
  } catch (const std::system_error&) {
    return kNoThreads;
  } catch (const std::exception&) {
    return kOutOfMemory;
  }
}

inline Status run(Context* context, const void* const* inputs, void* const* outputs) {
  if (lacks_arguments(context, inputs, outputs)) return kNullArgument;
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

template <class Handle>
void destroy(Handle* context) {
  delete context;
}

}  // namespace QUANTC_KERNELS
