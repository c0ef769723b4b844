#pragma once

#include "codegen/layers/layer.h"
#include "kernels/integer/matrix_conv.h"
#include "kernels/integer/packing.h"

// What a direct layer needs besides, to run on a matrix unit.

namespace quantc {

/// Tasks get so many times the multiply-adds, to last about as long.
inline constexpr int kMatrixSpeedup = 4;

/// The tables of kernels::StripTable.
struct Strips {
  std::vector<int32_t> starts;
  std::vector<int32_t> pixel_rows;
};

/// A lower band uses the beginning of each table.
Strips cut_into_strips(std::span<const int32_t> pixel_offsets, int pitch);

/// Whether the unit should read a 1x1 layer's input where it lies.
bool lies_in_strips(const Convolution& conv);

/// Of a band. Beside the unit's multiplies, starting one takes long, and more so staging the rows
/// that two share.
constexpr int most_matrix_pixels(kernels::Staging staging) {
  return staging == kernels::Staging::kRows ? 768 : 384;
}

double matrix_cycles(const Convolution& conv, const Multiplier& multiplier,
                     const kernels::PackingParams& packing, const Caches& caches);

}  // namespace quantc
