#pragma once

#include <span>

#include "kernels/common/task.h"

// What code generation writes: a model as a table of kernel calls over planned memory.

namespace QUANTC_KERNELS {

enum class Space {
  kAbsent,
  kBlob,      ///< Weights and parameters, as stored in the library.
  kPrepared,  ///< Weights that the set-up steps pack; shared by all contexts.
  kArena,     ///< Activations; one per context.
  kCaller,    ///< An input where the caller has it; the offset is its number.
};

struct Place {
  Space space;
  size_t offset;
};

struct Step {
  KernelFunction kernel;
  size_t params;  ///< In the blob.
  int tasks;
  int most_split;   ///< See Job.
  int first_input;  ///< In Program::places.
  int first_output;
  const char* facts;  ///< For the profile: the members of a JSON object.
};

/// An input or output of the model.
struct Transfer {
  Place place;
  size_t bytes;
};

struct Program {
  const char* target;
  const std::byte* blob;
  std::span<const Step> setup;
  std::span<const Step> steps;
  std::span<const Place> places;
  std::span<const Transfer> inputs;
  std::span<const Transfer> outputs;
  size_t prepared_bytes;
  size_t arena_bytes;
  size_t scratch_bytes;  ///< For each thread.
  int64_t (*multiply_for_peak)();
};

}  // namespace QUANTC_KERNELS
