#pragma once

#include <arm_neon.h>

#include "kernels/arm/tiles.h"
#include "kernels/integer/lanes.h"

namespace QUANTC_KERNELS {

/// What all of AArch64's instruction layers share: everything but the multiplies.
template <Tile TheTile>
struct Asimd : Lanes<TheTile> {
  using typename Lanes<TheTile>::Bytes;
  using typename Lanes<TheTile>::Float;
  using typename Lanes<TheTile>::Int;
  using typename Lanes<TheTile>::Short;
  using typename Lanes<TheTile>::Wrapping;

  static QUANTC_INLINE Int load_weights(const int8_t* from) { return load<Int>(from); }

  static QUANTC_INLINE Int slide(Int operands, const uint8_t* from) {
    static_assert(!TheTile.widens());
    // An index past the table leaves the byte as it is.
    constexpr Wrapping kOrder = {0x00ffffff, 0x01ffffff, 0x02ffffff, 0x03ffffff};
    return reinterpret_cast<Int>(
        vqtbx1q_u8(reinterpret_cast<Bytes>(reinterpret_cast<Wrapping>(operands) >> 8),
                   vld1q_u8(from), reinterpret_cast<Bytes>(kOrder)));
  }
  static QUANTC_INLINE Int load_bytes(const uint8_t* from) {
    return reinterpret_cast<Int>(vmovl_u16(vget_low_u16(vmovl_u8(vld1_u8(from)))));
  }
  static QUANTC_INLINE Short load_widened(const uint8_t* from) {
    return reinterpret_cast<Short>(vmovl_u8(vld1_u8(from)));
  }
  static QUANTC_INLINE void widen(Short values, Int& first_half, Int& second_half) {
    first_half = vmovl_s16(vget_low_s16(values));
    second_half = vmovl_high_s16(values);
  }
  static QUANTC_INLINE Bytes look_up(const uint8_t* table, Bytes quantized) {
    Bytes found = vqtbl4q_u8(vld1q_u8_x4(table), quantized);
    QUANTC_UNROLL for (int first = 64; first < 256; first += 64) found =
        vqtbx4q_u8(found, vld1q_u8_x4(table + first), quantized - static_cast<uint8_t>(first));
    return found;
  }

  static QUANTC_INLINE Float fused(Float a, Float b, Float c) { return vfmaq_f32(c, a, b); }
  static QUANTC_INLINE Float at_least(Float value, Float low) { return vmaxq_f32(value, low); }
  static QUANTC_INLINE Float at_most(Float value, Float high) { return vminq_f32(value, high); }
  static QUANTC_INLINE Int round(Float value) { return vcvtnq_s32_f32(value); }

  template <int Count>
  static QUANTC_INLINE void store_bytes(uint8_t* to, const Int (&steps)[Count], int zero_point,
                                        int lowest, int valid) {
    const auto shorts = [&](int first) {
      const auto at = [&](int v) { return steps[v < Count ? v : 0]; };
      return vqaddq_s16(vqmovn_high_s32(vqmovn_s32(at(first)), at(first + 1)),
                        vdupq_n_s16(static_cast<int16_t>(zero_point)));
    };
    const uint8x8_t first_half = vqmovun_s16(shorts(0));
    const uint8x16_t least = vdupq_n_u8(static_cast<uint8_t>(lowest));
    if constexpr (Count > 2) {
      store_first<uint8x16_t, 4 * Count>(
          to, vmaxq_u8(vqmovun_high_s16(first_half, shorts(2)), least), valid);
    } else {
      store_first<uint8x8_t, 4 * Count>(to, vmax_u8(first_half, vget_low_u8(least)), valid);
    }
  }

  static QUANTC_INLINE void store_triples(uint8_t* to, Int lanes) {
    constexpr Bytes kOrder = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    const uint8x16_t closed = vqtbl1q_u8(reinterpret_cast<Bytes>(lanes), kOrder);
    vst1_u8(to, vget_low_u8(closed));
    store(to + 8, reinterpret_cast<Int>(closed)[2]);
  }

 protected:
  /// Four bytes in the first lane, for an instruction that takes one element. Loading them into
  /// every lane would occupy a pipeline that the multiplies need.
  struct Element {
    float bits;
  };
};

}  // namespace QUANTC_KERNELS
