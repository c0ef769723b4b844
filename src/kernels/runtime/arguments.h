#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "kernels/system/system.h"

// What the C interface takes and returns, on a CPU and on a GPU.

namespace QUANTC_KERNELS {

/// The numbers are part of the interface.
enum Status {
  kOk,
  kNullArgument,
  kBadOptions,
  kOutOfMemory,
  kUnsupportedProcessor,
  kNoThreads,
  kStrayIndex = 10,
  kBadShape,
  kFirstAxisStatus = 100,     ///< Plus the number of the open axis that is the cause.
  kFirstCudaStatus = 10'000,  ///< Plus a cudaError_t.
};

inline const char* status_text(int status) {
  constexpr const char* kTexts[] = {
      "no error",
      "a pointer argument is null",
      "quantc_options has a field out of range, or one that this library does not know",
      "out of memory",
      "this processor lacks the instructions that the library was compiled for",
      "the system refused to start a thread",
  };
  if (status == kStrayIndex)
    return "an index or token id is out of range; check the inputs, and that the tokenizer is the "
           "model's";
  if (status == kBadShape)
    return "the model cannot take these shapes, or has no such output; model_describe gives its "
           "inputs and their open axes";
  return status >= kOk && status <= kNoThreads ? kTexts[status] : "unknown status";
}

/// quantc_options as this version knows it.
struct Options {
  uint32_t size = sizeof(Options);
  int32_t threads = 0;
  int32_t device = 0;
};

/// `options` is a quantc_options of any version, or null. None if it cannot be honoured.
inline std::optional<Options> read_options(const void* options) {
  constexpr uint32_t kLargestSize = 4096;
  Options known;
  if (options == nullptr) return known;
  std::memcpy(&known.size, options, sizeof known.size);
  const size_t size = known.size == 0 ? sizeof known : known.size;
  if (size > kLargestSize || size % 4 != 0) return std::nullopt;
  std::memcpy(&known, options, std::min(size, sizeof known));
  const auto* bytes = static_cast<const unsigned char*>(options);
  const bool asks_for_more = std::any_of(bytes + std::min(size, sizeof known), bytes + size,
                                         [](unsigned char byte) { return byte != 0; });
  if (asks_for_more || known.device < 0 || known.threads < 0 || known.threads > kMostThreads)
    return std::nullopt;
  return known;
}

template <class Context>
bool lacks_arguments(const Context* context, const void* const* inputs, void* const* outputs) {
  const auto has_null = [](const auto* buffers, size_t count) {
    return count > 0 &&
           (buffers == nullptr || std::find(buffers, buffers + count, nullptr) != buffers + count);
  };
  return context == nullptr || has_null(inputs, context->program().inputs.size()) ||
         has_null(outputs, context->program().outputs.size());
}

}  // namespace QUANTC_KERNELS
