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
  float mean;
  float factor;

  static Standardizer of(const float* values, int count, float epsilon) {
    const auto mean = static_cast<float>(
        interleaved_sum(count, [=](int i) { return double{values[i]}; }) / count);
    const double squares = interleaved_sum(count, [=](int i) {
      const double distance = values[i] - mean;
      return distance * distance;
    });
    return {mean, static_cast<float>(1 / std::sqrt(squares / count + epsilon))};
  }
};

}  // namespace QUANTC_KERNELS
