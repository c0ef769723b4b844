#pragma once

#include "kernels/arm/vectors.h"

// The multiply-adds are volatile assembly, so that they stay in order. Compilers would otherwise
// load operands early, and spill sums to make room for them.

namespace QUANTC_KERNELS {

struct Dotprod : Asimd<kDotprodTile> {
  static QUANTC_INLINE Element spread(const uint8_t* from) { return {load<float>(from)}; }

  static QUANTC_INLINE Int dot(Int sums, Element operands, Int weights) {
    asm volatile("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(weights), "w"(operands.bits));
    return sums;
  }
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    return vdotq_s32(sums, vreinterpretq_s8_s32(operands), vreinterpretq_s8_s32(weights));
  }
};

}  // namespace QUANTC_KERNELS
