#pragma once

#include <cstddef>
#include <cstdint>

// A compiled library renames this namespace after its model and instruction set, so the linker can
// never swap one library's copy of an inline function for another's.
#ifndef QUANTC_KERNELS
#define QUANTC_KERNELS quantc::kernels
#endif

#define QUANTC_INLINE inline __attribute__((always_inline))

// QUANTC_PORTABLE marks what a GPU's threads run too.
#ifdef __CUDACC__
#define QUANTC_PORTABLE __host__ __device__
#else
#define QUANTC_PORTABLE
#endif

#if defined(__CUDA_ARCH__)
#define QUANTC_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(QUANTC_CUDA_EMULATOR)
#define QUANTC_UNROLL
#else
#define QUANTC_UNROLL _Pragma("GCC unroll 64")
#endif

namespace QUANTC_KERNELS {

inline constexpr size_t kCacheLine = 64;

/// Integer kernels read whole vectors, so this many bytes after each of their inputs are readable.
inline constexpr size_t kReadSlack = 256;

inline constexpr int kMaxRank = 8;

template <class T>
constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

struct Range {
  int begin;
  int end;
  constexpr int size() const { return end - begin; }
};

/// Part `index` of [0, total) cut into `parts` whose sizes differ by at most one.
constexpr Range part_of(int total, int index, int parts) {
  return {static_cast<int>(int64_t{total} * index / parts),
          static_cast<int>(int64_t{total} * (index + 1) / parts)};
}

}  // namespace QUANTC_KERNELS
