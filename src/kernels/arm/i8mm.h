#pragma once

#include "kernels/arm/vectors.h"

// The multiply-adds are volatile assembly, for the reason that dotprod.h gives.

namespace QUANTC_KERNELS {

struct MixedDot : Asimd<kMixedDotTile> {
  static QUANTC_INLINE Element spread(const uint8_t* from) { return {load<float>(from)}; }

  static QUANTC_INLINE Int dot(Int sums, Element operands, Int weights) {
    asm volatile("sudot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(weights), "w"(operands.bits));
    return sums;
  }
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    return vusdotq_s32(sums, vreinterpretq_u8_s32(operands), vreinterpretq_s8_s32(weights));
  }
};

struct I8mm : Asimd<kI8mmTile> {
  static QUANTC_INLINE Int join_rows(const uint8_t* first, const uint8_t* second) {
    return vreinterpretq_s32_u8(vcombine_u8(vld1_u8(first), vld1_u8(second)));
  }
  static QUANTC_INLINE Int dot_square(Int sums, Int rows, Int columns) {
    asm volatile("usmmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }
  static QUANTC_INLINE void exchange_halves(Int& first, Int& second) {
    const int64x2_t upper = vreinterpretq_s64_s32(first);
    const int64x2_t lower = vreinterpretq_s64_s32(second);
    first = vreinterpretq_s32_s64(vzip1q_s64(upper, lower));
    second = vreinterpretq_s32_s64(vzip2q_s64(upper, lower));
  }
};

}  // namespace QUANTC_KERNELS
