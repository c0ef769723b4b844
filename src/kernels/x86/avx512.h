#pragma once

#include <immintrin.h>

#include "kernels/integer/lanes.h"
#include "kernels/x86/tiles.h"

namespace QUANTC_KERNELS {

struct Avx512Vnni : Lanes<kAvx512VnniTile> {
  /// Assembly, because g++ copies the sums around the intrinsic, which halves the speed. The
  /// unsigned bytes are the middle operand.
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(operands), "v"(weights));
    return sums;
  }
  static QUANTC_INLINE Int dot_pairs(Int sums, Int a, Int b) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
  }
  static QUANTC_INLINE Int load_weights(const int8_t* from) { return load<Int>(from); }
  static QUANTC_INLINE Int load_bytes(const uint8_t* from) {
    return reinterpret_cast<Int>(_mm512_cvtepu8_epi32(load<__m128i>(from)));
  }
  static QUANTC_INLINE Short load_widened(const uint8_t* from) {
    return reinterpret_cast<Short>(_mm512_cvtepu8_epi16(load<__m256i>(from)));
  }
  /// Sixteen entries at a time, since VNNI does not imply VBMI's wider permutes.
  static QUANTC_INLINE Bytes look_up(const uint8_t* table, Bytes codes) {
    const auto entries = reinterpret_cast<__m512i>(codes & 15);
    const auto slices = reinterpret_cast<__m512i>(codes & 240);
    __m512i found = _mm512_setzero_si512();
    QUANTC_UNROLL for (int first = 0; first < 256; first += 16) {
      const __mmask64 here =
          _mm512_cmpeq_epi8_mask(slices, _mm512_set1_epi8(static_cast<char>(first)));
      found = _mm512_mask_shuffle_epi8(
          found, here, _mm512_broadcast_i32x4(load<__m128i>(table + first)), entries);
    }
    return reinterpret_cast<Bytes>(found);
  }

  static QUANTC_INLINE Float clamp(Float value, Float low, Float high) {
    return _mm512_min_ps(high, _mm512_max_ps(low, value));
  }
  static QUANTC_INLINE Int round(Float value) {
    return reinterpret_cast<Int>(_mm512_cvtps_epi32(value));
  }

  template <int Count>
  static QUANTC_INLINE void store_bytes(uint8_t* to, const Int (&values)[Count]) {
    const auto at = [&](int v) { return reinterpret_cast<__m512i>(values[v]); };
    if constexpr (Count == 4) {
      // Packing works within each 128-bit quarter, so the groups of four bytes need sorting.
      const Int order{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
      const __m512i bytes =
          _mm512_packus_epi16(_mm512_packs_epi32(at(0), at(1)), _mm512_packs_epi32(at(2), at(3)));
      store(to, _mm512_permutexvar_epi32(reinterpret_cast<__m512i>(order), bytes));
    } else {
      QUANTC_UNROLL for (int v = 0; v < Count; ++v)
          store(to + v * kLanes, _mm512_cvtepi32_epi8(at(v)));
    }
  }
};

}  // namespace QUANTC_KERNELS
