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
  using typename Lanes<TheTile>::Wrapping;

  static QUANTC_INLINE Int load_weights(const int8_t* from) {
    if constexpr (TheTile.widens()) {
      return reinterpret_cast<Int>(_mm256_cvtepi8_epi16(load<__m128i>(from)));
    } else {
      return load<Int>(from);
    }
  }
  static QUANTC_INLINE Int slide(Int operands, const uint8_t* from) {
    // A shuffle gives zero where the top bit of its index is set.
    constexpr int kBits = 8 * TheTile.operand_bytes();
    constexpr uint32_t kZeros = ~(uint32_t{255} << (32 - kBits));
    const Wrapping order = Wrapping{0, 1, 2, 3, 4, 5, 6, 7} << (32 - kBits) | kZeros;
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(operands) >> kBits) |
           reinterpret_cast<Int>(_mm256_shuffle_epi8(_mm256_set1_epi64x(load<int64_t>(from)),
                                                     reinterpret_cast<__m256i>(order)));
  }
  static QUANTC_INLINE Int load_bytes(const uint8_t* from) {
    return reinterpret_cast<Int>(
        _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
  }
  static QUANTC_INLINE Int load_words(const uint16_t* from) {
    return reinterpret_cast<Int>(_mm256_cvtepu16_epi32(load<__m128i>(from)));
  }
  static QUANTC_INLINE Short load_widened(const uint8_t* from) {
    return reinterpret_cast<Short>(_mm256_cvtepu8_epi16(load<__m128i>(from)));
  }
  static QUANTC_INLINE void widen(Short values, Int& first_half, Int& second_half) {
    const auto all = reinterpret_cast<__m256i>(values);
    first_half = reinterpret_cast<Int>(_mm256_cvtepi16_epi32(_mm256_castsi256_si128(all)));
    second_half = reinterpret_cast<Int>(_mm256_cvtepi16_epi32(_mm256_extracti128_si256(all, 1)));
  }
  static QUANTC_INLINE Bytes look_up(const uint8_t* table, Bytes quantized) {
    // A shuffle picks by the low four bits, and gives zero where the top bit is set. Blends then
    // choose by the three bits between.
    const auto indices = reinterpret_cast<__m256i>(quantized);
    const auto slice = [&](int first) {
      return _mm256_broadcastsi128_si256(load<__m128i>(table + first));
    };
    __m256i found[8];
    QUANTC_UNROLL for (int i = 0; i < 8; ++i) {
      found[i] =
          _mm256_shuffle_epi8(slice(16 * i), indices) |
          _mm256_shuffle_epi8(slice(16 * i + 128), reinterpret_cast<__m256i>(quantized ^ 128));
    }
    QUANTC_UNROLL for (int half = 4, shift = 1; half > 0; half /= 2, ++shift) {
      QUANTC_UNROLL for (int i = 0; i < half; ++i) {
        found[i] = _mm256_blendv_epi8(found[i], found[i + half], _mm256_slli_epi16(indices, shift));
      }
    }
    return reinterpret_cast<Bytes>(found[0]);
  }

  static QUANTC_INLINE Float fused(Float a, Float b, Float c) { return _mm256_fmadd_ps(a, b, c); }
  static QUANTC_INLINE Float at_least(Float value, Float low) { return _mm256_max_ps(low, value); }
  static QUANTC_INLINE Float at_most(Float value, Float high) { return _mm256_min_ps(high, value); }
  static QUANTC_INLINE Int round(Float value) {
    return reinterpret_cast<Int>(_mm256_cvtps_epi32(value));
  }

  template <int Count>
  static QUANTC_INLINE void store_bytes(uint8_t* to, const Int (&steps)[Count], int zero_point,
                                        int lowest, int valid) {
    const auto shorts = [&](int first) {
      const auto at = [&](int v) { return reinterpret_cast<__m256i>(steps[v < Count ? v : 0]); };
      return _mm256_adds_epi16(_mm256_packs_epi32(at(first), at(first + 1)),
                               _mm256_set1_epi16(static_cast<int16_t>(zero_point)));
    };
    // Packing works within each 128-bit half, so the groups of four bytes need sorting afterwards.
    const __m256i bytes = _mm256_max_epu8(_mm256_packus_epi16(shorts(0), shorts(Count > 2 ? 2 : 0)),
                                          _mm256_set1_epi8(static_cast<char>(lowest)));
    if constexpr (Count > 2) {
      const Int order{0, 4, 1, 5, 2, 6, 3, 7};
      store_first<Int, 8 * Count>(to,
                                  reinterpret_cast<Int>(_mm256_permutevar8x32_epi32(
                                      bytes, reinterpret_cast<__m256i>(order))),
                                  valid);
    } else {
      using Half = Vector<int32_t, 4>;
      store_first<Half, 8 * Count>(
          to,
          reinterpret_cast<Half>(_mm_unpacklo_epi32(_mm256_castsi256_si128(bytes),
                                                    _mm256_extracti128_si256(bytes, 1))),
          valid);
    }
  }

  static QUANTC_INLINE void store_triples(uint8_t* to, Int lanes) {
    const __m256i bytes = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
    const __m256i closed =
        _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(reinterpret_cast<__m256i>(lanes), bytes),
                                    _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    store(to, _mm256_castsi256_si128(closed));
    store(to + 16, _mm256_extract_epi64(closed, 2));
  }

 protected:
  /// Multiplying by these widens 16-bit sums. They are read from memory, as no register is free.
  static constexpr Short kOnes{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
};

struct Avx2 : Ymm<kAvx2Tile> {
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    Int products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sums), "=&x"(products)
        : "x"(operands), "x"(weights));
    return sums;
  }
};

// In the 8-bit instructions, the unsigned bytes are the middle operand.

struct Avx2Pairs : Ymm<kAvx2PairsTile> {
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    Int products;
    asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sums), "=&x"(products)
        : "x"(operands), "x"(weights), "m"(kOnes));
    return sums;
  }
};

struct Avx2Fours : Ymm<kAvx2FoursTile> {
  static QUANTC_INLINE Int dot_twice(Int sums, Int operands, Int weights, Int next_operands,
                                     Int next_weights) {
    Int first;
    Int second;
    asm("vpmaddubsw %4, %3, %1\n\tvpmaddubsw %6, %5, %2\n\tvpaddw %2, %1, %1\n\t"
        "vpmaddwd %7, %1, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sums), "=&x"(first), "=&x"(second)
        : "x"(operands), "x"(weights), "x"(next_operands), "x"(next_weights), "m"(kOnes));
    return sums;
  }
};

// Without {vex} these would get the AVX-512 encoding.

struct AvxVnni : Ymm<kAvxVnniTile> {
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(operands), "x"(weights));
    return sums;
  }
};

struct AvxVnniWide : Ymm<kAvxVnniWideTile> {
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(operands), "x"(weights));
    return sums;
  }
};

}  // namespace QUANTC_KERNELS
