#pragma once

#include <array>

#include "kernels/arm/vectors.h"

// Armv8.0 has no dot product. Bytes are multiplied into 16 bits, and sadalp adds neighbours of
// those into the sums. The assembly is there for the reason that dotprod.h gives.

namespace QUANTC_KERNELS {

template <Tile TheTile>
struct NeonBytes : Asimd<TheTile> {
  using typename Asimd<TheTile>::Int;
  static constexpr bool kSafe = TheTile.int16_run == 2;

  /// Each lane's first two bytes, and its last two.
  using Halves = std::array<int16x4_t, 2>;
  static QUANTC_INLINE Int arranged(Int weights) {
    const int16x8_t pairs = vreinterpretq_s16_s32(weights);
    return vreinterpretq_s32_s16(vuzp1q_s16(pairs, vrev32q_s16(pairs)));
  }
  static QUANTC_INLINE Halves load_weights(const int8_t* from) {
    return {load<int16x4_t>(from), load<int16x4_t>(from + 8)};
  }
  static QUANTC_INLINE Halves spread(const uint8_t* from) {
    const int16x4x2_t halves = vld2_dup_s16(reinterpret_cast<const int16_t*>(from));
    return {halves.val[0], halves.val[1]};
  }

  static QUANTC_INLINE Int dot(Int sums, Halves operands, Halves weights) {
    int16x8_t products;
    if constexpr (kSafe) {
      asm volatile("smull %1.8h, %2.8b, %3.8b\n\tsmlal %1.8h, %4.8b, %5.8b\n\tsadalp %0.4s, %1.8h"
                   : "+w"(sums), "=&w"(products)
                   : "w"(operands[0]), "w"(weights[0]), "w"(operands[1]), "w"(weights[1]));
    } else {
      QUANTC_UNROLL for (int half = 0; half < 2; ++half) {
        asm volatile("smull %1.8h, %2.8b, %3.8b\n\tsadalp %0.4s, %1.8h"
                     : "+w"(sums), "=w"(products)
                     : "w"(operands[half]), "w"(weights[half]));
      }
    }
    return sums;
  }

  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    const int8x16_t left = vreinterpretq_s8_s32(operands);
    const int8x16_t right = vreinterpretq_s8_s32(weights);
    const int16x8_t low = vmull_s8(vget_low_s8(left), vget_low_s8(right));
    const int16x8_t high = vmull_high_s8(left, right);
    if constexpr (kSafe) {
      return vpadalq_s16(sums, vpaddq_s16(low, high));
    } else {
      return vaddq_s32(sums, vpaddq_s32(vpaddlq_s16(low), vpaddlq_s16(high)));
    }
  }
};

using Neon = NeonBytes<kNeonTile>;
using NeonPairs = NeonBytes<kNeonPairsTile>;

/// Not for depthwise layers, since each lane's operands are the first lane's.
struct NeonWide : Asimd<kNeonWideTile> {
  /// Each lane's first weight, and then each one's second.
  static QUANTC_INLINE Int load_weights(const int8_t* from) {
    constexpr int8x8_t kOrder = {0, 2, 4, 6, 1, 3, 5, 7};
    return vreinterpretq_s32_s16(vmovl_s8(vtbl1_s8(vld1_s8(from), kOrder)));
  }
  /// Only the first two elements count.
  static QUANTC_INLINE Int spread(const int16_t* from) { return load<Int>(from); }

  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    asm volatile("smlal %0.4s, %1.4h, %2.h[0]\n\tsmlal2 %0.4s, %1.8h, %2.h[1]"
                 : "+&w"(sums)
                 : "w"(weights), "x"(operands));
    return sums;
  }
};

}  // namespace QUANTC_KERNELS
