#pragma once

#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

/// vpmaddwd on 16-bit operands. The 16 registers hold 12 sums, 2 vectors of weights, an operand
/// and a product.
inline constexpr Tile kAvx2Tile{.lanes = 8, .rows = 6, .vectors = 2, .depth = 2};
/// vpmaddubsw is faster, but saturates on some weights.
inline constexpr Tile kAvx2PairsTile{
    .lanes = 8, .rows = 6, .vectors = 2, .depth = 4, .int16_run = 2};
/// Two steps at once need twice the weights, operands and products, which leaves room for 8 sums.
inline constexpr Tile kAvx2FoursTile{
    .lanes = 8, .rows = 4, .vectors = 2, .depth = 4, .int16_run = 4};

inline constexpr Tile kAvxVnniTile{.lanes = 8, .rows = 6, .vectors = 2, .depth = 4};
inline constexpr Tile kAvxVnniWideTile = kAvx2Tile;

/// 32 registers hold 24 sums, 4 vectors of weights and an operand.
inline constexpr Tile kAvx512VnniTile{.lanes = 16, .rows = 6, .vectors = 4, .depth = 4};
inline constexpr Tile kAvx512VnniWideTile{.lanes = 16, .rows = 6, .vectors = 4, .depth = 2};

/// Two strips of 16 pixels. Four vectors take two passes, and fill a cache line of the output.
inline constexpr Tile kAmxTile{.lanes = 16, .rows = 32, .vectors = 4, .depth = 4};

}  // namespace QUANTC_KERNELS
