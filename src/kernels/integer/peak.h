#pragma once

#include "kernels/generic/matrix_unit.h"
#include "kernels/integer/multiply.h"

namespace QUANTC_KERNELS {

/// Runs the inner loop alone, on data in the first-level cache. Returns its multiply-adds.
template <class Isa>
requires(!Isa::kTile.is_matrix()) int64_t multiply_for_peak() {
  constexpr Tile kTile = Isa::kTile;
  constexpr int kSteps = 64;
  constexpr int kPasses = 128;
  constexpr int kStepWeights = kTile.vectors * kTile.lanes * kTile.depth;
  alignas(kCacheLine) static const int8_t weights[kSteps * kStepWeights] = {};
  alignas(kCacheLine) static const typename Isa::Operand operands[kSteps * kTile.depth] = {};
  // The empty statements keep the compiler from knowing the data, and from dropping the sums.
  const auto hidden = [](const auto* address) {
    asm volatile("" : "+r"(address) : : "memory");
    return address;
  };
  typename Isa::Int sums[kTile.rows][kTile.vectors];
  const typename Isa::Operand* rows[kTile.rows];
  QUANTC_UNROLL for (int r = 0; r < kTile.rows; ++r) {
    rows[r] = hidden(operands);
    QUANTC_UNROLL for (int v = 0; v < kTile.vectors; ++v) sums[r][v] = typename Isa::Int{};
  }
  Prefetcher<Isa> idle(weights, 0, 1);
  for (int pass = 0; pass < kPasses; ++pass)
    multiply_tile<Isa>(sums, rows, 0, hidden(weights), kSteps, idle);
  typename Isa::Int total{};
  QUANTC_UNROLL for (int r = 0; r < kTile.rows; ++r) {
    QUANTC_UNROLL for (int v = 0; v < kTile.vectors; ++v) total ^= sums[r][v];
  }
  hidden(&total);
  return int64_t{kPasses} * kSteps * kStepWeights * kTile.rows;
}

template <class Isa>
requires(Isa::kTile.is_matrix()) int64_t multiply_for_peak() {
  constexpr int kPasses = 1024;
  constexpr int kRowBytes = 4 * kMatrixSide;
  alignas(kCacheLine) static const int8_t weights[2 * kMatrixSide * kRowBytes] = {};
  alignas(kCacheLine) static const uint8_t operands[kMatrixSide * kRowBytes] = {};
  MatrixUnit<Isa> unit(kMatrixSide);
  for (int pass = 0; pass < kPasses; ++pass)
    unit.template multiply<2, 2, false>({operands, operands}, 0, kRowBytes, weights);
  return int64_t{kPasses} * Isa::kTile.rows * sizeof weights;
}

}  // namespace QUANTC_KERNELS
