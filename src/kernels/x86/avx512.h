#pragma once

#include <immintrin.h>

#include "kernels/integer/lanes.h"
#include "kernels/x86/tiles.h"

namespace QUANTC_KERNELS {

template <Tile TheTile>
struct Zmm : Lanes<TheTile> {
  using typename Lanes<TheTile>::Bytes;
  using typename Lanes<TheTile>::Float;
  using typename Lanes<TheTile>::Int;
  using typename Lanes<TheTile>::Short;

  /// Assembly, because g++ copies the sums around the intrinsic, which halves the speed. The
  /// unsigned bytes are the middle operand.
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    if constexpr (TheTile.widens()) {
      asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(operands), "v"(weights));
    } else {
      asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(operands), "v"(weights));
    }
    return sums;
  }
  static QUANTC_INLINE Int load_weights(const int8_t* from) {
    if constexpr (TheTile.widens()) {
      return reinterpret_cast<Int>(_mm512_cvtepi8_epi16(load<__m256i>(from)));
    } else {
      return load<Int>(from);
    }
  }
  static QUANTC_INLINE Int slide(Int operands, const uint8_t* from) {
    static_assert(!TheTile.widens());
    const Int order = Int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} << 24;
    return reinterpret_cast<Int>(_mm512_mask_shuffle_epi8(
        _mm512_srli_epi32(reinterpret_cast<__m512i>(operands), 8), 0x8888888888888888,
        _mm512_broadcast_i32x4(load<__m128i>(from)), reinterpret_cast<__m512i>(order)));
  }
  static QUANTC_INLINE Int load_bytes(const uint8_t* from) {
    return reinterpret_cast<Int>(_mm512_cvtepu8_epi32(load<__m128i>(from)));
  }
  static QUANTC_INLINE Int load_words(const uint16_t* from) {
    return reinterpret_cast<Int>(_mm512_cvtepu16_epi32(load<__m256i>(from)));
  }
  static QUANTC_INLINE Short load_widened(const uint8_t* from) {
    return reinterpret_cast<Short>(_mm512_cvtepu8_epi16(load<__m256i>(from)));
  }
  static QUANTC_INLINE void widen(Short values, Int& first_half, Int& second_half) {
    const auto all = reinterpret_cast<__m512i>(values);
    first_half = reinterpret_cast<Int>(_mm512_cvtepi16_epi32(_mm512_castsi512_si256(all)));
    second_half = reinterpret_cast<Int>(_mm512_cvtepi16_epi32(_mm512_extracti64x4_epi64(all, 1)));
  }
  /// Sixteen entries at a time, since VNNI does not imply VBMI's wider permutes.
  static QUANTC_INLINE Bytes look_up(const uint8_t* table, Bytes quantized) {
    const auto entries = reinterpret_cast<__m512i>(quantized & 15);
    const auto slices = reinterpret_cast<__m512i>(quantized & 240);
    __m512i found = _mm512_setzero_si512();
    QUANTC_UNROLL for (int first = 0; first < 256; first += 16) {
      const __mmask64 here =
          _mm512_cmpeq_epi8_mask(slices, _mm512_set1_epi8(static_cast<char>(first)));
      found = _mm512_mask_shuffle_epi8(
          found, here, _mm512_broadcast_i32x4(load<__m128i>(table + first)), entries);
    }
    return reinterpret_cast<Bytes>(found);
  }

  static constexpr bool kScalesByAnyPower = true;
  static QUANTC_INLINE Float whole_of(Float t) {
    return _mm512_roundscale_ps(t, _MM_FROUND_NO_EXC);
  }
  static QUANTC_INLINE Float fraction_of(Float t) { return t - whole_of(t); }
  static QUANTC_INLINE Float scaled(Float value, Float whole) {
    return _mm512_scalef_ps(value, whole);
  }

  static QUANTC_INLINE Float fused(Float a, Float b, Float c) { return _mm512_fmadd_ps(a, b, c); }
  static QUANTC_INLINE Float at_least(Float value, Float low) { return _mm512_max_ps(low, value); }
  static QUANTC_INLINE Float at_most(Float value, Float high) { return _mm512_min_ps(high, value); }
  static QUANTC_INLINE Int round(Float value) {
    return reinterpret_cast<Int>(_mm512_cvtps_epi32(value));
  }

  template <int Count>
  static QUANTC_INLINE void store_bytes(uint8_t* to, const Int (&steps)[Count], int zero_point,
                                        int lowest, int valid) {
    const auto shorts = [&](int first) {
      const auto at = [&](int v) { return reinterpret_cast<__m512i>(steps[v < Count ? v : 0]); };
      return _mm512_adds_epi16(_mm512_packs_epi32(at(first), at(first + 1)),
                               _mm512_set1_epi16(static_cast<int16_t>(zero_point)));
    };
    // Packing works within each 128-bit quarter, so the groups of four bytes need sorting.
    const Int order{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const __m512i bytes = _mm512_permutexvar_epi32(
        reinterpret_cast<__m512i>(order),
        _mm512_max_epu8(_mm512_packus_epi16(shorts(0), shorts(Count > 2 ? 2 : 0)),
                        _mm512_set1_epi8(static_cast<char>(lowest))));
    constexpr int kBytes = 16 * Count;
    if (Count != 3 && __builtin_expect(valid >= kBytes, 1)) {
      std::memcpy(to, &bytes, kBytes);
    } else {
      _mm512_mask_storeu_epi8(to, first_bits(valid < kBytes ? valid : kBytes), bytes);
    }
  }

  static QUANTC_INLINE void store_triples(uint8_t* to, Int lanes) {
    const __m512i bytes =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
    const Int order{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    _mm512_mask_storeu_epi8(
        to, first_bits(48),
        _mm512_permutexvar_epi32(reinterpret_cast<__m512i>(order),
                                 _mm512_shuffle_epi8(reinterpret_cast<__m512i>(lanes), bytes)));
  }

 private:
  static QUANTC_INLINE __mmask64 first_bits(int count) { return (uint64_t{1} << count) - 1; }
};

using Avx512Vnni = Zmm<kAvx512VnniTile>;
using Avx512VnniWide = Zmm<kAvx512VnniWideTile>;

}  // namespace QUANTC_KERNELS
