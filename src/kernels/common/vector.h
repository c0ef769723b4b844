#pragma once

#include <cstring>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

template <class T, int Lanes>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): g++ drops a dependent attribute from an alias.
  typedef T Type __attribute__((vector_size(sizeof(T) * Lanes)));
};

/// The compilers' own vector type: arithmetic operators work lane by lane.
template <class T, int Lanes>
using Vector = typename VectorOf<T, Lanes>::Type;

template <class V>
QUANTC_INLINE V load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
QUANTC_INLINE void store(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

template <class V, class T>
QUANTC_INLINE V splat(T value) {
  return value - V{};  // unlike adding, subtracting zero keeps -0.0
}

/// Combines a vector's halves until one value is left.
template <class T, class V, class Combine>
QUANTC_INLINE T fold_lanes(V values, Combine combine) {
  constexpr int kHalf = sizeof(V) / sizeof(T) / 2;
  if constexpr (kHalf == 1) {
    return combine(values[0], values[1]);
  } else {
    Vector<T, kHalf> halves[2];
    std::memcpy(halves, &values, sizeof values);
    return fold_lanes<T>(combine(halves[0], halves[1]), combine);
  }
}

}  // namespace QUANTC_KERNELS
