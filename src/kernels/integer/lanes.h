#pragma once

#include <type_traits>

#include "kernels/common/vector.h"
#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

/// Copies fewer than Size bytes, Size being a power of two, with no call and no loop.
template <int Size>
QUANTC_INLINE void copy_short(void* to, const void* from, int bytes) {
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  constexpr int kHalf = Size / 2;
  if (bytes >= kHalf) {
    std::memcpy(target, source, kHalf);
    std::memcpy(target + bytes - kHalf, source + bytes - kHalf, kHalf);
  } else if constexpr (kHalf > 1) {
    copy_short<kHalf>(to, from, bytes);
  }
}

/// Stores the first `valid` bytes of `value`, or `Most` of them if that is fewer.
template <class V, int Most = sizeof(V)>
QUANTC_INLINE void store_first(void* to, V value, int valid) {
  if (__builtin_expect(valid >= Most, 1)) {
    std::memcpy(to, &value, Most);
  } else {
    const V whole = value;  // only the copy need live in memory
    copy_short<sizeof value>(to, &whole, valid);
  }
}

/// The types of an instruction layer. kernels/generic/emulator.h defines its operations.
template <Tile TheTile>
struct Lanes {
  static constexpr Tile kTile = TheTile;
  static constexpr int kLanes = TheTile.lanes;

  using Int = Vector<int32_t, kLanes>;
  using Wrapping = Vector<uint32_t, kLanes>;
  using Float = Vector<float, kLanes>;
  using Short = Vector<int16_t, 2 * kLanes>;
  using Bytes = Vector<uint8_t, 4 * kLanes>;
  /// An activation as `dot` takes it. With an `operand_offset`, these are the bits of an int8_t.
  using Operand = std::conditional_t<TheTile.widens(), int16_t, uint8_t>;

  /// Each lane's own number.
  static QUANTC_INLINE Int numbers() {
    static constexpr int32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load<Int>(kNumbers);
  }
  /// Lanes of quantized values, as `dot` takes them.
  static QUANTC_INLINE Int as_operands(Int quantized) {
    return reinterpret_cast<Int>(reinterpret_cast<Bytes>(quantized) ^
                                 uint8_t{TheTile.operand_offset});
  }
  /// A vector of packed 8-bit weights, in the order that load_weights() wants it stored.
  static QUANTC_INLINE Int arranged(Int weights) { return weights; }
  /// One step of a row, for every lane. A layer may give a type of its own, and overload `dot`.
  static QUANTC_INLINE Int spread(const Operand* from) { return splat<Int>(load<int32_t>(from)); }
  static QUANTC_INLINE Float to_float(Int value) { return __builtin_convertvector(value, Float); }
  /// float(256 * upper + lower), rounded once: both terms below are exact.
  static QUANTC_INLINE Float joined(Int upper, Int lower) {
    return to_float((upper >> 8) + (lower >> 16)) * 65536.0F +
           to_float(((upper & 255) << 8) + (lower & 65535));
  }
  static QUANTC_INLINE Int load_words(const uint16_t* from) {
    return __builtin_convertvector(load<Vector<uint16_t, kLanes>>(from), Int);
  }
  /// The lower half of each lane.
  static QUANTC_INLINE Vector<uint16_t, kLanes> words_of(Int values) {
    return __builtin_convertvector(values, Vector<uint16_t, kLanes>);
  }
  static QUANTC_INLINE Int wrapping_add(Int a, Int b) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(a) + reinterpret_cast<Wrapping>(b));
  }
};

/// T is uint8_t or uint16_t.
template <class Isa, class T>
QUANTC_INLINE typename Isa::Int load_quantized(const T* from) {
  if constexpr (sizeof(T) == 1) {
    return Isa::load_bytes(from);
  } else {
    return Isa::load_words(from);
  }
}

}  // namespace QUANTC_KERNELS
