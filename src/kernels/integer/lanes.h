#pragma once

#include <type_traits>

#include "kernels/common/vector.h"
#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

/// The types of an instruction layer. kernels/generic/twin.h defines its operations.
template <Tile TheTile>
struct Lanes {
  static constexpr Tile kTile = TheTile;
  static constexpr int kLanes = TheTile.lanes;

  using Int = Vector<int32_t, kLanes>;
  using Wrapping = Vector<uint32_t, kLanes>;
  using Float = Vector<float, kLanes>;
  using Short = Vector<int16_t, 2 * kLanes>;
  using Bytes = Vector<uint8_t, 4 * kLanes>;
  /// An activation as `dot` takes it.
  using Operand = std::conditional_t<TheTile.widens(), int16_t, uint8_t>;

  static QUANTC_INLINE Float to_float(Int value) { return __builtin_convertvector(value, Float); }
  static QUANTC_INLINE Int wrapping_add(Int a, Int b) {
    return reinterpret_cast<Int>(reinterpret_cast<Wrapping>(a) + reinterpret_cast<Wrapping>(b));
  }
};

}  // namespace QUANTC_KERNELS
