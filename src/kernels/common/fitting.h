#pragma once

#include "kernels/common/heap.h"
#include "kernels/common/task.h"

namespace QUANTC_KERNELS {

/// What a kernel call needs at one shape. Formulas give the sizes in its parameters, and most
/// calls' tasks and scratch memory. A kernel that needs more than arithmetic has a function
/// `void fit(Params&, Fitting&)` beside its parameters.
struct Fitting {
  static constexpr int kMostTables = 4;

  int tasks = 1;
  size_t scratch_bytes = 0;
  Heap* heap = nullptr;  ///< Of the tables.
  int most_split = 1;    ///< See Job.
  int table_count = 0;
  std::span<const std::byte> table_bytes[kMostTables] = {};

  /// Further inputs, after all others.
  std::span<const std::span<const std::byte>> tables() const {
    return std::span(table_bytes).first(table_count);
  }

  /// Zeros. If the fitting has failed() by then, they are not there.
  template <class T = int32_t>
  std::span<T> add_table(size_t count) {
    const std::span<T> table = heap->take<T>(count);
    table_bytes[table_count++] = std::as_bytes(table);
    return table;
  }

  bool failed() const { return heap->is_exhausted(); }
};

using FitFunction = void (*)(void* params, Fitting& fitting);

template <class Params, class Where>
constexpr FitFunction fit_for(void (* /*kernel*/)(const Params&, const Where&)) {
  if constexpr (requires(Params & params, Fitting & fitting) { fit(params, fitting); }) {
    return [](void* params, Fitting& fitting) { fit(*static_cast<Params*>(params), fitting); };
  } else {
    return nullptr;
  }
}

}  // namespace QUANTC_KERNELS
