#pragma once

#include <algorithm>
#include <cfenv>

#include "kernels/runtime/arguments.h"
#include "kernels/runtime/profile.h"

// The C interface of a compiled library, less the names.

namespace QUANTC_KERNELS {

/// The standard rounding, with subnormal numbers and no traps, whatever the caller has set. Threads
/// that start meanwhile inherit it.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&callers_); }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::fenv_t callers_{};
};

template <class Handle>
void destroy(Handle* context) {
  if (context != nullptr) context->~Handle();
  std::free(context);
}

/// Handle is the library's opaque context type, derived from Context. The program is null if
/// none suits the processor.
template <class Handle>
int create(const Program* program, const void* options, Handle** out) {
  if (out == nullptr) return kNullArgument;
  *out = nullptr;
  if (program == nullptr) return kUnsupportedProcessor;
  const std::optional<Options> known = read_options(options);
  if (!known || known->device != 0) return kBadOptions;
  const DefaultFloatMode mode;
  void* room = std::malloc(sizeof(Handle));
  if (room == nullptr) return kOutOfMemory;
  *out = new (room) Handle(*program);
  const int status = (*out)->start(granted_threads(known->threads));
  if (status != kOk) destroy(std::exchange(*out, nullptr));
  return status;
}

inline int reshape(Context* context, const int64_t* const* shapes) {
  if (context == nullptr) return kNullArgument;
  const DefaultFloatMode mode;
  return context->reshape(shapes);
}

inline int run(Context* context, const void* const* inputs, void* const* outputs) {
  if (lacks_arguments(context, inputs, outputs)) return kNullArgument;
  const DefaultFloatMode mode;
  return context->run(inputs, outputs);
}

inline int profile(Context* context, const void* const* inputs, void* const* outputs, int runs,
                   const char** json) {
  if (json == nullptr) return kNullArgument;
  if (const int status = run(context, inputs, outputs); status != kOk) return status;
  const DefaultFloatMode mode;
  *json = profile_json(*context, inputs, outputs, std::max(runs, 1));
  return *json != nullptr ? kOk : kOutOfMemory;
}

}  // namespace QUANTC_KERNELS
