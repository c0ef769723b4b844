#pragma once

#include <cmath>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// The sum of `term(i)`. Interleaved partial sums fill vectors, and give every target the same
/// bits.
template <class Term>
QUANTC_INLINE double interleaved_sum(int count, Term term) {
  constexpr int kParts = 32;
  double parts[kParts] = {};
  int first = 0;
  for (; first + kParts <= count; first += kParts) {
    for (int i = 0; i < kParts; ++i) parts[i] += term(first + i);
  }
  QUANTC_UNROLL for (int half = kParts / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) parts[i] += parts[i + half];
  }
  double sum = parts[0];
  for (; first < count; ++first) sum += term(first);
  return sum;
}

/// (value - mean) * factor has a mean of 0 and a variance of 1.
struct Standardizer {
  static constexpr int kRowsAtOnce = 8;

  float mean;
  float factor;

  /// Each stage of a row waits for the one before it, so several rows take turns. They lie
  /// side by side.
  static void of_rows(const float* values, int rows, int count, float epsilon, Standardizer* to) {
    for (int r = 0; r < rows; ++r) {
      const float* row = values + r * count;
      to[r].mean =
          static_cast<float>(interleaved_sum(count, [=](int i) { return double{row[i]}; }) / count);
    }
    double squares[kRowsAtOnce];
    for (int r = 0; r < rows; ++r) {
      squares[r] = interleaved_sum(count, [row = values + r * count, mean = to[r].mean](int i) {
        const double distance = row[i] - mean;
        return distance * distance;
      });
    }
    for (int r = 0; r < rows; ++r)
      to[r].factor = static_cast<float>(1 / std::sqrt(squares[r] / count + epsilon));
  }
};

}  // namespace QUANTC_KERNELS
