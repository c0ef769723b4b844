#pragma once

#include <span>

#include "kernels/common/fitting.h"
#include "kernels/common/formula.h"

// What code generation writes: a model as a table of kernel calls, with formulas for all that
// depends on the inputs' shapes.

namespace QUANTC_KERNELS {

enum class Space {
  kAbsent,
  kBlob,      ///< Weights and parameters, as stored in the library.
  kPrepared,  ///< Weights that the set-up steps pack; shared by all contexts.
  kArena,     ///< Activations; one per context.
  kCaller,    ///< An input where the caller has it; on a GPU also an output, numbered after those.
};

struct Place {
  Space space;
  size_t index;  ///< The number of a buffer in the arena, or of an input; elsewhere an offset.
  Size offset = {};
};

/// As Lifetime.
struct ArenaBuffer {
  Size bytes;
  int first;
  int last;  ///< -1 if it stays.
  int may_overwrite = -1;
};

/// An `int` among a step's parameters.
struct Field {
  int offset;
  int formula;
};

struct Call {
  size_t params;  ///< In the blob.
  int params_bytes;
  Range fields;
  Size tasks;
  Size scratch_bytes;  ///< For each task.
  Range inputs;        ///< In the places.
  Range outputs;
  Size macs;
  Size moved_bytes;   ///< Of activations, at the least.
  const char* facts;  ///< For the profile: the members of a JSON object.
};

/// An input or output of the model.
struct Transfer {
  Place place;
  int element_bytes;
  Range shape;  ///< In the dimensions.
  /// If that is only an output's bound: where a run leaves its shape, as int64.
  Place found_shape = {};

  bool is_bounded() const { return found_shape.space != Space::kAbsent; }
};

struct Axis {
  int64_t usual;
  const char* limits;  ///< What model_error says of it.
};

struct Shapes {
  std::span<const Axis> axes;
  std::span<const Formula> formulas;
  std::span<const int> conditions;  ///< The model takes a shape at which these formulas give 0.
  std::span<const Size> dimensions;
  std::span<const Transfer> inputs;
  std::span<const Transfer> outputs;
};

template <class Function>
struct StepOf {
  struct Kernel {
    Function run;
    FitFunction fit;
  };

  Kernel kernel;
  Call call;
};

template <class Function>
struct ProgramOf : Shapes {
  std::span<const Field> fields;
  std::span<const Place> places;
  std::span<const ArenaBuffer> buffers;
  std::span<const StepOf<Function>> setup;  ///< They run once, and fill the prepared memory.
  std::span<const StepOf<Function>> steps;
  /// So many of the first steps depend on the shapes alone, and run only when those change.
  size_t shape_steps;
  /// So many of those depend on the first open axis alone, as do the places of their results.
  size_t batch_steps;
  const char* target;
  const std::byte* blob;
  size_t blob_bytes;
  size_t prepared_bytes;
};

using Step = StepOf<KernelFunction>;

template <auto Kernel>
inline constexpr Step::Kernel kernel{erased<Kernel>, fit_for(Kernel)};

struct Program : ProgramOf<KernelFunction> {
  int64_t (*multiply_for_peak)();
};

}  // namespace QUANTC_KERNELS
