#pragma once

#include <sys/auxv.h>

#include "kernels/common/base.h"

// Compiled for the baseline instruction set, so that asking is always safe.

namespace QUANTC_KERNELS {

#ifdef __aarch64__
inline constexpr bool kIsAarch64 = true;
#else
inline constexpr bool kIsAarch64 = false;
#endif

// The bits are Linux's HWCAP_ASIMDDP and HWCAP2_I8MM, which older headers lack.
inline bool has_neon() { return kIsAarch64; }
inline bool has_dotprod() { return has_neon() && (getauxval(AT_HWCAP) >> 20 & 1) != 0; }
inline bool has_i8mm() { return has_dotprod() && (getauxval(AT_HWCAP2) >> 13 & 1) != 0; }

}  // namespace QUANTC_KERNELS
