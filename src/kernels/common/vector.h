#pragma once

#include <cstring>

#include "kernels/common/base.h"

// The widest vector that the target has; generated code sets it.
#ifndef QUANTC_FLOAT_LANES
#define QUANTC_FLOAT_LANES 4
#endif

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

/// Copies fewer than Size bytes, Size being a power of two, with no call and no loop.
template <int Size>
QUANTC_INLINE void copy_short(void* to, const void* from, int bytes) {
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  constexpr int kHalf = Size / 2;
  if (bytes >= kHalf) {
    std::memcpy(target, source, kHalf);
    std::memcpy(target + bytes - kHalf, source + bytes - kHalf, kHalf);
  } else if constexpr (kHalf > 1) {
    copy_short<kHalf>(to, from, bytes);
  }
}

/// Stores the first `valid` bytes of `value`, or `Most` of them if that is fewer.
template <class V, int Most = sizeof(V)>
QUANTC_INLINE void store_first(void* to, V value, int valid) {
  if (__builtin_expect(valid >= Most, 1)) {
    std::memcpy(to, &value, Most);
  } else {
    const V whole = value;  // only the copy need live in memory
    copy_short<sizeof value>(to, &whole, valid);
  }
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
