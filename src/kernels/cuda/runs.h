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

constexpr int runs_in(int elements) { return (elements + kRun - 1) / kRun; }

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

/// Reads only the first `valid`, as in a caller's buffer. The others are 0.
template <class T>
QUANTC_GPU Run<T> load_run(const T* from, int valid) {
  if (valid >= kRun && is_aligned_for<Run<T>>(from)) return load_aligned<Run<T>>(from);
  Run<T> run;
  QUANTC_UNROLL for (int i = 0; i < kRun; ++i) run.at[i] = i < valid ? from[i] : T{};
  return run;
}

template <class T>
QUANTC_GPU void store_run(T* to, const Run<T>& run, int valid) {
  if (valid >= kRun && is_aligned_for<Run<T>>(to)) return store_aligned(to, run);
  QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
    if (i < valid) to[i] = run.at[i];
  }
}

/// A run of quantized values, in two registers rather than eight.
struct ByteRun {
  Words<2> words;

  static QUANTC_GPU ByteRun load(const uint8_t* from) {
    if (is_aligned_for<Words<2>>(from)) return {load_aligned<Words<2>>(from)};
    // The aligned words around them stay within the buffer and its slack.
    const auto skipped = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(from) % 4);
    uint32_t around[3];
    QUANTC_UNROLL for (int i = 0; i < 3; ++i) around[i] =
        load_aligned<uint32_t>(from - skipped + 4 * i);
    const uint32_t picks = 0x3210 + 0x1111 * skipped;
    return {{{pick_bytes(around[0], around[1], picks), pick_bytes(around[1], around[2], picks)}}};
  }

  /// Takes the low byte of each.
  static QUANTC_GPU ByteRun pack(const Run<uint32_t>& values) {
    const auto four = [&](int i) {
      return pick_bytes(pick_bytes(values.at[i], values.at[i + 1], 0x40),
                        pick_bytes(values.at[i + 2], values.at[i + 3], 0x40), 0x5410);
    };
    return {{{four(0), four(4)}}};
  }

  QUANTC_GPU int operator[](int i) const {
    return static_cast<int>(words.at[i / 4] >> i % 4 * 8 & 0xFF);
  }

  /// Exactly `(*this)[i] - zero_point`, without the slow conversion.
  QUANTC_GPU float centred(int i, int zero_point) const {
    constexpr uint32_t kWhole = 0x4B000000;  // 2^23, whose last bit counts ones
    return same_bits<float>(pick_bytes(words.at[i / 4], kWhole, 0x7440 + i % 4)) -
           same_bits<float>(kWhole + zero_point);
  }

  QUANTC_GPU void store(uint8_t* to, int valid) const {
    if (valid >= kRun && is_aligned_for<Words<2>>(to)) return store_aligned(to, words);
    uint64_t rest = uint64_t{words.at[1]} << 32 | words.at[0];
    QUANTC_ROLLED for (int i = 0; i < lesser(valid, kRun); ++i, rest >>= 8) to[i] =
        static_cast<uint8_t>(rest);
  }
};

/// The same for 16 bits.
struct WordRun {
  Run<uint16_t> words;

  static QUANTC_GPU WordRun load(const uint16_t* from) { return {load_run(from)}; }
  static QUANTC_GPU WordRun pack(const Run<uint32_t>& values) {
    WordRun run;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) run.words.at[i] =
        static_cast<uint16_t>(values.at[i]);
    return run;
  }
  QUANTC_GPU int operator[](int i) const { return words.at[i]; }
  QUANTC_GPU float centred(int i, int zero_point) const {
    return static_cast<float>(words.at[i] - zero_point);
  }
  QUANTC_GPU void store(uint16_t* to, int valid) const { store_run(to, words, valid); }
};

template <class T>
using QuantizedRun = std::conditional_t<sizeof(T) == 1, ByteRun, WordRun>;

/// float(256 * upper + lower), rounded once: both terms below are exact.
QUANTC_GPU float joined(int32_t upper, int32_t lower) {
  return static_cast<float>((upper >> 8) + (lower >> 16)) * 65536.0F +
         static_cast<float>(((upper & 255) << 8) + (lower & 65535));
}

/// Adjacent runs of quantized values, which move in one piece where they can.
template <int Runs>
struct alignas(kRun* Runs) ByteRuns {
  ByteRun at[Runs];

  static QUANTC_GPU ByteRuns load(const uint8_t* from) {
    if (is_aligned_for<ByteRuns>(from))
      return same_bits<ByteRuns>(load_aligned<Words<2 * Runs>>(from));
    ByteRuns quantized;
    QUANTC_UNROLL for (int i = 0; i < Runs; ++i) quantized.at[i] = ByteRun::load(from + i * kRun);
    return quantized;
  }

  QUANTC_GPU void store(uint8_t* to, int valid) const {
    if (valid >= Runs * kRun && is_aligned_for<ByteRuns>(to))
      return store_aligned(to, same_bits<Words<2 * Runs>>(*this));
    QUANTC_UNROLL for (int i = 0; i < Runs; ++i) at[i].store(to + i * kRun, valid - i * kRun);
  }
};

}  // namespace QUANTC_KERNELS::cuda
