#pragma once

#include "kernels/generic/emulator.h"

namespace QUANTC_KERNELS {

inline constexpr Tile kGenericTile{.lanes = 4, .rows = 4, .vectors = 2, .depth = 2};

/// The `generic` target: 128-bit vectors, which any 64-bit processor's compiler maps to its own.
struct Generic : Emulator<kGenericTile> {
  /// A byte times a weight fits 16 bits, and multiplying those is cheap everywhere.
  static QUANTC_INLINE Int dot(Int sums, Int operands, Int weights) {
    const auto products =
        reinterpret_cast<Int>(reinterpret_cast<Short>(operands) * reinterpret_cast<Short>(weights));
    return wrapping_add(sums, signed_field<0, 16>(products) + signed_field<16, 16>(products));
  }
};

}  // namespace QUANTC_KERNELS
