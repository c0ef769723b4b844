#pragma once

#include "kernels/cuda/activation.h"
#include "kernels/cuda/launch.h"

// A thread's run of elements, moved in one piece where it is aligned. As on a CPU, a load may pass
// the end of a row, and a store never does.

namespace QUANTC_KERNELS::cuda {

template <class T>
struct alignas(sizeof(T) * kRun < 16 ? sizeof(T) * kRun : 16) Run {
  T at[kRun];
};

template <class T>
QUANTC_GPU bool is_aligned_for(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) % alignof(T) == 0;
}

template <class T>
QUANTC_GPU Run<T> load_run(const T* from) {
  if (is_aligned_for<Run<T>>(from)) return load_aligned<Run<T>>(from);
  Run<T> run;
  QUANTC_UNROLL for (int i = 0; i < kRun; ++i) run.at[i] = from[i];
  return run;
}

template <class T>
QUANTC_GPU void store_run(T* to, const Run<T>& run, int valid) {
  if (valid >= kRun && is_aligned_for<Run<T>>(to)) return store_aligned(to, run);
  QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
    if (i < valid) to[i] = run.at[i];
  }
}

/// A run of codes, in two registers rather than eight.
struct Codes {
  Words<2> words;

  static QUANTC_GPU Codes load(const uint8_t* from) {
    if (is_aligned_for<Words<2>>(from)) return {load_aligned<Words<2>>(from)};
    Codes codes{};
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) codes.words.at[i / 4] |= uint32_t{from[i]}
                                                                          << i % 4 * 8;
    return codes;
  }

  /// Takes the low byte of each.
  static QUANTC_GPU Codes pack(const Run<uint32_t>& values) {
    const auto four = [&](int i) {
      return pick_bytes(pick_bytes(values.at[i], values.at[i + 1], 0x40),
                        pick_bytes(values.at[i + 2], values.at[i + 3], 0x40), 0x5410);
    };
    return {{{four(0), four(4)}}};
  }

  QUANTC_GPU int operator[](int i) const {
    return static_cast<int>(words.at[i / 4] >> i % 4 * 8 & 0xFF);
  }

  QUANTC_GPU void store(uint8_t* to, int valid) const {
    if (valid >= kRun && is_aligned_for<Words<2>>(to)) return store_aligned(to, words);
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
      if (i < valid) to[i] = static_cast<uint8_t>((*this)[i]);
    }
  }
};

}  // namespace QUANTC_KERNELS::cuda
