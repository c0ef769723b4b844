#pragma once

#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

/// smull and sadalp. The 32 registers hold 16 sums, 8 halves of weights, 2 operands and products.
inline constexpr Tile kNeonTile{
    .lanes = 4, .rows = 4, .vectors = 4, .depth = 4, .operand_offset = 128};
/// smlal saves every other sadalp, but overflows if a weight is -128.
inline constexpr Tile kNeonPairsTile{
    .lanes = 4, .rows = 4, .vectors = 4, .depth = 4, .int16_run = 2, .operand_offset = 128};
inline constexpr Tile kNeonWideTile{.lanes = 4, .rows = 6, .vectors = 4, .depth = 2};

/// sdot: 24 sums, 4 vectors of weights and an operand.
inline constexpr Tile kDotprodTile{
    .lanes = 4, .rows = 6, .vectors = 4, .depth = 4, .operand_offset = 128};

/// usdot and usmmla take the quantized values as they are.
inline constexpr Tile kMixedDotTile{.lanes = 4, .rows = 6, .vectors = 4, .depth = 4};
inline constexpr Tile kI8mmTile{.lanes = 4, .rows = 6, .vectors = 4, .depth = 8};

}  // namespace QUANTC_KERNELS
