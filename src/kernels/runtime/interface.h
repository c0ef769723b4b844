#pragma once

#include <algorithm>
#include <cfenv>
#include <system_error>

#include "kernels/runtime/arguments.h"
#include "kernels/runtime/profile.h"

// The C interface of a compiled library, less the names. No exception leaves it.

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

template <class Body>
int guarded(Body body) {
  const DefaultFloatMode mode;
  try {
    return body();
  } catch (const std::system_error&) {
    return kNoThreads;
  } catch (const std::exception&) {
    return kOutOfMemory;
  }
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
  return guarded([&] {
    *out = new Handle(*program, granted_threads(known->threads));
    return kOk;
  });
}

inline int reshape(Context* context, const int64_t* const* shapes) {
  if (context == nullptr) return kNullArgument;
  return guarded([&] { return context->reshape(shapes); });
}

inline int run(Context* context, const void* const* inputs, void* const* outputs) {
  if (lacks_arguments(context, inputs, outputs)) return kNullArgument;
  return guarded([&] { return context->run(inputs, outputs); });
}

inline int profile(Context* context, const void* const* inputs, void* const* outputs, int runs,
                   const char** json) {
  if (json == nullptr) return kNullArgument;
  if (const int status = run(context, inputs, outputs); status != kOk) return status;
  return guarded([&] {
    context->report() = profile_json(*context, inputs, outputs, std::max(runs, 1));
    *json = context->report().c_str();
    return kOk;
  });
}

template <class Handle>
void destroy(Handle* context) {
  delete context;
}

}  // namespace QUANTC_KERNELS
