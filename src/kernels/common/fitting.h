#pragma once

#include <cstring>
#include <vector>

#include "kernels/common/task.h"

namespace QUANTC_KERNELS {

/// It puts our namespace into the names of a vector's functions. They may be compiled for an
/// instruction set, and the linker must not hand them to the rest of a program.
template <class T>
struct OwnAllocator : std::allocator<T> {};

template <class T>
using List = std::vector<T, OwnAllocator<T>>;

/// What a kernel call needs at one shape. Formulas give the sizes in its parameters, and most
/// calls' tasks and scratch memory. A kernel that needs more than arithmetic has a function
/// `void fit(Params&, Fitting&)` beside its parameters.
struct Fitting {
  int tasks = 1;
  size_t scratch_bytes = 0;
  int most_split = 1;               ///< See Job.
  List<List<int32_t>> tables = {};  ///< Further inputs, after all others.

  void add_floats(const List<float>& values) {
    List<int32_t>& words = tables.emplace_back(values.size());
    if (!values.empty()) std::memcpy(words.data(), values.data(), sizeof(float) * values.size());
  }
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
