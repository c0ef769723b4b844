#pragma once

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// The register tile of an instruction set, which fixes how its weights are packed.
struct Tile {
  int lanes;    ///< 32-bit lanes in a vector.
  int rows;     ///< Output pixels.
  int vectors;  ///< Vectors of output channels, at most.
  int depth;    ///< Products that one `dot` adds into each lane: 4 of 8 bits, or 2 widened to 16.

  constexpr int operand_bytes() const { return 4 / depth; }
  constexpr bool widens() const { return depth == 2; }
};

}  // namespace QUANTC_KERNELS
