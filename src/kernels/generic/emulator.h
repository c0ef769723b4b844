#pragma once

#include "kernels/generic/quantize.h"
#include "kernels/integer/lanes.h"

namespace QUANTC_KERNELS {

/// The instruction layer in plain C++, and its definition. With an instruction set's tile it is
/// that set's emulator: the same packing, tiling and edge code then runs on any machine.
template <Tile TheTile>
struct Emulator : Lanes<TheTile> {
  using Base = Lanes<TheTile>;
  using Base::kLanes;
  using typename Base::Bytes;
  using typename Base::Float;
  using typename Base::Int;
  using typename Base::Short;
  using typename Base::Wrapping;

  /// Adds to each lane the products of its `depth` operands and weights. Sums wrap.
  static Int dot(Int sums, Int operands, Int weights) {
    if constexpr (TheTile.widens()) {
      sums = Base::wrapping_add(sums, signed_field<0, 16>(operands) * signed_field<0, 16>(weights));
      return Base::wrapping_add(sums,
                                signed_field<16, 16>(operands) * signed_field<16, 16>(weights));
    } else {
      return Base::wrapping_add(sums,
                                pair_sum<0>(operands, weights) + pair_sum<16>(operands, weights));
    }
  }

  /// Two steps of `dot`, for a `int16_run` of 4. As in the processor, saturating weights spoil the
  /// sums.
  static Int dot_twice(Int sums, Int operands, Int weights, Int next_operands, Int next_weights) {
    const Int low = pair_sum<0>(operands, weights) + pair_sum<0>(next_operands, next_weights);
    const Int high = pair_sum<16>(operands, weights) + pair_sum<16>(next_operands, next_weights);
    return Base::wrapping_add(sums, signed_field<0, 16>(low) + signed_field<0, 16>(high));
  }

  /// For a `depth` of 8: one step of two rows, side by side.
  static Int join_rows(const uint8_t* first, const uint8_t* second) {
    return reinterpret_cast<Int>(Vector<int64_t, 2>{load<int64_t>(first), load<int64_t>(second)});
  }

  /// Those two rows by two columns, into sums that are [row][column].
  static Int dot_square(Int sums, Int rows, Int columns) {
    for (int half = 0; half < 2; ++half) {
      sums = dot(sums, Int{rows[half], rows[half], rows[2 + half], rows[2 + half]},
                 Int{columns[half], columns[2 + half], columns[half], columns[2 + half]});
    }
    return sums;
  }

  /// Swaps the second half of `first` with the first half of `second`.
  static void exchange_halves(Int& first, Int& second) {
    const Int before = first;
    first = Int{before[0], before[1], second[0], second[1]};
    second = Int{before[2], before[3], second[2], second[3]};
  }

  /// Drops each lane's first operand, and appends that lane's byte of `from`.
  static Int slide(Int operands, const uint8_t* from) {
    constexpr int kBits = 8 * TheTile.operand_bytes();
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(operands) >> kBits |
                                 reinterpret_cast<Wrapping>(load_bytes(from)) << (32 - kBits));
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

  static void widen(Short values, Int& first_half, Int& second_half) {
    for (int i = 0; i < kLanes; ++i) {
      first_half[i] = values[i];
      second_half[i] = values[kLanes + i];
    }
  }

  /// The entry of a table of 256 bytes for each of `quantized`.
  static Bytes look_up(const uint8_t* table, Bytes quantized) {
    for (int i = 0; i < 4 * kLanes; ++i) quantized[i] = table[quantized[i]];
    return quantized;
  }

  /// a * b + c, rounded once. The C library is very slow at this on a processor that lacks it.
  static Float fused(Float a, Float b, Float c) {
    using Double = Vector<double, kLanes>;
    using Bits = Vector<uint64_t, kLanes>;
    const Double product = __builtin_convertvector(a, Double) * __builtin_convertvector(b, Double);
    const Double addend = __builtin_convertvector(c, Double);
    const Double sum = product + addend;
    const Double taken = sum - product;
    const auto lost = reinterpret_cast<Bits>((product - (sum - taken)) + (addend - taken));
    // An inexact sum becomes its odd neighbour, which the second rounding cannot take for a tie.
    const auto bits = reinterpret_cast<Bits>(sum);
    const Bits is_inexact = ((lost << 1 >> 1) + INT64_MAX) >> 63;
    const Bits odd = (bits - ((lost ^ bits) >> 63 & is_inexact)) | is_inexact;
    return __builtin_convertvector(reinterpret_cast<Double>(odd), Float);
  }

  /// Both keep NaN. Of two zeros they may give either.
  static Float at_least(Float value, Float low) { return low > value ? low : value; }
  static Float at_most(Float value, Float high) { return high < value ? high : value; }

  /// To nearest even, for values up to 255. Any below -255 may give any result below -255.
  static Int round(Float value) {
    Int result{};
    for (int i = 0; i < kLanes; ++i) result[i] = round_to_even(value[i] > -256 ? value[i] : -256);
    return result;
  }

  /// Stores the first `valid` of up to four vectors of `steps` plus the zero point, a byte each.
  /// None may come to more than 255; those below `lowest` become that.
  template <int Count>
  static void store_bytes(uint8_t* to, const Int (&steps)[Count], int zero_point, int lowest,
                          int valid) {
    for (int v = 0; v < Count && v * kLanes < valid; ++v) {
      const Int quantized = steps[v] + zero_point;
      const auto bytes = __builtin_convertvector(
          quantized < lowest ? splat<Int>(lowest) : quantized, Vector<uint8_t, kLanes>);
      store_first(to + v * kLanes, bytes, valid - v * kLanes);
    }
  }

  /// The first three bytes of each lane, with no gaps.
  static void store_triples(uint8_t* to, Int lanes) {
    for (int i = 0; i < 3 * kLanes; ++i) to[i] = static_cast<uint8_t>(lanes[i / 3] >> i % 3 * 8);
  }

 protected:
  template <int FirstBit, int Bits>
  static Int signed_field(Int value) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(value) << (32 - FirstBit - Bits)) >>
           (32 - Bits);
  }

 private:
  template <int FirstBit>
  static Int product(Int operands, Int weights) {
    const Int quantized = Base::as_operands(operands) >> FirstBit & 255;
    return (quantized - TheTile.operand_offset) * signed_field<FirstBit, 8>(weights);
  }

  template <int FirstBit>
  static Int pair_sum(Int operands, Int weights) {
    const Int sum = product<FirstBit>(operands, weights) + product<FirstBit + 8>(operands, weights);
    if constexpr (TheTile.int16_run == 0) return sum;
    const Int raised = sum < INT16_MIN ? splat<Int>(INT16_MIN) : sum;
    return raised > INT16_MAX ? splat<Int>(INT16_MAX) : raised;
  }
};

}  // namespace QUANTC_KERNELS
