#pragma once

#include "kernels/integer/tile.h"

namespace QUANTC_KERNELS {

/// vpmaddubsw would saturate, so AVX2 widens to 16 bits and uses vpmaddwd. Its 16 registers hold
/// 12 sums, 2 vectors of weights, an operand and a product.
inline constexpr Tile kAvx2Tile{.lanes = 8, .rows = 6, .vectors = 2, .depth = 2};
inline constexpr Tile kAvxVnniTile{.lanes = 8, .rows = 6, .vectors = 2, .depth = 4};
/// 32 registers hold 24 sums, 4 vectors of weights and an operand.
inline constexpr Tile kAvx512VnniTile{.lanes = 16, .rows = 6, .vectors = 4, .depth = 4};

}  // namespace QUANTC_KERNELS
