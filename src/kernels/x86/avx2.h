#pragma once

#include <immintrin.h>

#include "kernels/integer/lanes.h"
#include "kernels/x86/tiles.h"

// The multiply-adds are assembly because g++ copies and spills the sums around the intrinsics.

namespace QUANTC_KERNELS {

/// What AVX2 and AVX-VNNI share.
template <Tile TheTile>
struct Ymm : Lanes<TheTile> {
  using typename Lanes<TheTile>::Bytes;
  using typename Lanes<TheTile>::Float;
  using typename Lanes<TheTile>::Int;
  using typename Lanes<TheTile>::Short;

  static QUANTC_INLINE Int dot_pairs(Int sums, Int a, Int b) {
    Int products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(sums), "=&x"(products) : "x"(a), "x"(b));
    return sums;
  }
  static QUANTC_INLINE Int load_bytes(const uint8_t* from) {
    return reinterpret_cast<Int>(
        _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
  }
  static QUANTC_INLINE Short load_widened(const uint8_t* from) {
    return reinterpret_cast<Short>(_mm256_cvtepu8_epi16(load<__m128i>(from)));
  }
  static QUANTC_INLINE Bytes look_up(const uint8_t* table, Bytes codes) {
    // A shuffle picks by the low four bits, and gives zero where the top bit is set. Blends then
    // choose by the three bits between.
    const auto indices = reinterpret_cast<__m256i>(codes);
    const auto slice = [&](int first) {
      return _mm256_broadcastsi128_si256(load<__m128i>(table + first));
    };
    __m256i found[8];
    QUANTC_UNROLL for (int i = 0; i < 8; ++i) {
      found[i] = _mm256_shuffle_epi8(slice(16 * i), indices) |
                 _mm256_shuffle_epi8(slice(16 * i + 128), reinterpret_cast<__m256i>(codes ^ 128));
    }
    QUANTC_UNROLL for (int half = 4, shift = 1; half > 0; half /= 2, ++shift) {
      QUANTC_UNROLL for (int i = 0; i < half; ++i) {
        found[i] = _mm256_blendv_epi8(found[i], found[i + half], _mm256_slli_epi16(indices, shift));
      }
    }
    return reinterpret_cast<Bytes>(found[0]);
  }

  static QUANTC_INLINE Float clamp(Float value, Float low, Float high) {
    return _mm256_min_ps(high, _mm256_max_ps(low, value));
  }
  static QUANTC_INLINE Int round(Float value) {
    return reinterpret_cast<Int>(_mm256_cvtps_epi32(value));
  }

  template <int Count>
  static QUANTC_INLINE void store_bytes(uint8_t* to, const Int (&values)[Count]) {
    static_assert(Count <= 2);
    // Packing works within each 128-bit half, so the groups of four bytes need sorting afterwards.
    const __m256i shorts = _mm256_packs_epi32(reinterpret_cast<__m256i>(values[0]),
                                              reinterpret_cast<__m256i>(values[Count - 1]));
    const __m256i bytes = _mm256_packus_epi16(shorts, shorts);
    const __m128i sorted =
        _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
    std::memcpy(to, &sorted, size_t{8} * Count);
  }
};

struct Avx2 : Ymm<kAvx2Tile> {
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    return dot_pairs(sums, operands, weights);
  }
  static QUANTC_INLINE Int load_weights(const int8_t* from) {
    return reinterpret_cast<Int>(_mm256_cvtepi8_epi16(load<__m128i>(from)));
  }
};

struct AvxVnni : Ymm<kAvxVnniTile> {
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    // Without {vex} this would be the AVX-512 encoding. The unsigned bytes are the middle operand.
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(operands), "x"(weights));
    return sums;
  }
  static QUANTC_INLINE Int load_weights(const int8_t* from) { return load<Int>(from); }
};

}  // namespace QUANTC_KERNELS
