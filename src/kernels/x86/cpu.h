#pragma once

#include "kernels/common/base.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

// Compiled for the baseline instruction set, so that asking is always safe.

namespace QUANTC_KERNELS {

#ifdef __x86_64__
inline constexpr bool kIsX86 = true;
#else
inline constexpr bool kIsX86 = false;
#endif

/// What both the processor and the operating system support.
struct X86Features {
  bool avx2 = false;
  bool avx_vnni = false;
  bool avx512_vnni = false;
  bool amx = false;
};

inline X86Features x86_features() {
  X86Features features;
#ifdef __x86_64__
  const auto has_all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA))
    return features;
  unsigned saved_state = 0;
  asm("xgetbv" : "=a"(saved_state), "=d"(d) : "c"(0));
  constexpr unsigned kYmmState = 0x6;
  constexpr unsigned kZmmState = 0xe6;
  if (!has_all(saved_state, kYmmState) || __get_cpuid_count(7, 0, &a, &b, &c, &d) == 0)
    return features;
  features.avx2 = has_all(b, bit_AVX2);
  features.avx512_vnni = features.avx2 && has_all(saved_state, kZmmState) &&
                         has_all(c, bit_AVX512VNNI) &&
                         has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  constexpr unsigned kTileState = 3U << 17;
  constexpr unsigned kTilesAndInt8 = 3U << 24;
  features.amx =
      features.avx512_vnni && has_all(saved_state, kTileState) && has_all(d, kTilesAndInt8);
  constexpr unsigned kAvxVnni = 1U << 4;  // the compilers' own macros disagree on it
  features.avx_vnni = features.avx2 && a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) != 0 &&
                      has_all(a, kAvxVnni);
#endif
  return features;
}

inline bool has_avx2() { return x86_features().avx2; }
inline bool has_avx_vnni() { return x86_features().avx_vnni; }
inline bool has_avx512_vnni() { return x86_features().avx512_vnni; }

/// Also asks Linux for the tile registers, which a process must do before it uses them.
inline bool has_amx() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr long kRequestPermission = 0x1023;
  constexpr long kTileData = 18;
  return x86_features().amx && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return x86_features().amx;
#endif
}

}  // namespace QUANTC_KERNELS
