#pragma once

#include <type_traits>

#include "kernels/common/vector.h"
#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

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
  /// slide() for 16-bit values, which lose 32768 so as to be signed.
  static QUANTC_INLINE Int slide_words(Int operands, Int words) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(operands) >> 16 |
                                 reinterpret_cast<Wrapping>(words ^ 0x8000) << 16);
  }

  // 2^t is scaled(2^fraction_of(t), whole_of(t)), where the first lies within a half of 0.
  static constexpr bool kScalesByAnyPower = false;  ///< Any finite one; else see kLeastExponent.
  static constexpr float kNoFraction = 0x1.8p23F;   ///< Adding it leaves n in the low bits.
  static QUANTC_INLINE Float whole_of(Float t) { return t + kNoFraction; }
  static QUANTC_INLINE Float fraction_of(Float t) { return t - (whole_of(t) - kNoFraction); }
  static QUANTC_INLINE Float scaled(Float value, Float whole) {
    return reinterpret_cast<Float>(reinterpret_cast<Wrapping>(value) +
                                   (reinterpret_cast<Wrapping>(whole) << 23));
  }

  static QUANTC_INLINE Int wrapping_add(Int a, Int b) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(a) + reinterpret_cast<Wrapping>(b));
  }
  static QUANTC_INLINE Int wrapping_times(Int a, int factor) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(a) * static_cast<uint32_t>(factor));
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
