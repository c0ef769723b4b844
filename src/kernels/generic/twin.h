#pragma once

#include "kernels/generic/quantize.h"
#include "kernels/integer/lanes.h"

namespace QUANTC_KERNELS {

/// The instruction layer in plain C++, and its definition. With an instruction set's tile it is
/// that set's twin: the same packing, tiling and edge code then runs on any machine.
template <Tile TheTile>
struct Twin : Lanes<TheTile> {
  using Base = Lanes<TheTile>;
  using Base::kLanes;
  using typename Base::Bytes;
  using typename Base::Float;
  using typename Base::Int;
  using typename Base::Short;
  using typename Base::Wrapping;

  /// Adds to each lane the two products of the signed 16-bit halves of `a` and `b`. Sums wrap.
  static Int dot_pairs(Int sums, Int a, Int b) {
    sums = Base::wrapping_add(sums, signed_field<0, 16>(a) * signed_field<0, 16>(b));
    return Base::wrapping_add(sums, signed_field<16, 16>(a) * signed_field<16, 16>(b));
  }

  /// Adds to each lane the products of its `depth` operands and weights. Sums wrap.
  static Int dot(Int sums, Int operands, Int weights) {
    if constexpr (TheTile.widens()) {
      return dot_pairs(sums, operands, weights);
    } else {
      return Base::wrapping_add(sums, (operands & 255) * signed_field<0, 8>(weights) +
                                          (operands >> 8 & 255) * signed_field<8, 8>(weights) +
                                          (operands >> 16 & 255) * signed_field<16, 8>(weights) +
                                          (operands >> 24 & 255) * signed_field<24, 8>(weights));
    }
  }

  /// lanes x depth packed weights, as `dot` takes them.
  static Int load_weights(const int8_t* from) {
    if constexpr (TheTile.widens()) {
      return reinterpret_cast<Int>(
          __builtin_convertvector(load<Vector<int8_t, 2 * kLanes>>(from), Short));
    } else {
      return load<Int>(from);
    }
  }

  static Int load_bytes(const uint8_t* from) {
    return __builtin_convertvector(load<Vector<uint8_t, kLanes>>(from), Int);
  }
  static Short load_widened(const uint8_t* from) {
    return __builtin_convertvector(load<Vector<uint8_t, 2 * kLanes>>(from), Short);
  }

  /// The entry of a table of 256 bytes for each of `codes`.
  static Bytes look_up(const uint8_t* table, Bytes codes) {
    for (int i = 0; i < 4 * kLanes; ++i) codes[i] = table[codes[i]];
    return codes;
  }

  static Float clamp(Float value, Float low, Float high) {
    const Float raised = low > value ? low : value;
    return high < raised ? high : raised;
  }

  /// To nearest even, for values that have been clamped.
  static Int round(Float value) {
    Int result{};
    for (int i = 0; i < kLanes; ++i) result[i] = round_to_even(value[i]);
    return result;
  }

  /// Values from 0 to 255, a byte each.
  template <int Count>
  static void store_bytes(uint8_t* to, const Int (&values)[Count]) {
    for (int v = 0; v < Count; ++v)
      store(to + v * kLanes, __builtin_convertvector(values[v], Vector<uint8_t, kLanes>));
  }

  template <int FirstBit, int Bits>
  static Int signed_field(Int value) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(value) << (32 - FirstBit - Bits)) >>
           (32 - Bits);
  }
};

}  // namespace QUANTC_KERNELS
