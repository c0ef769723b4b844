#pragma once

#include "kernels/common/base.h"

// Winograd's F(2, 3) and F(4, 3) along one axis, scaled to whole numbers so that they are exact.
// With 8-bit inputs and weights every transformed operand fits 16 bits. Sums may wrap around on
// the way; the result is right modulo 2^32, which is enough while it is below kSumLimit.

namespace QUANTC_KERNELS {

template <int Outputs>
struct Winograd;

template <>
struct Winograd<2> {
  static constexpr int kOutputs = 2;
  static constexpr int kInputs = 4;
  /// On both axes the transforms multiply a sum by 4.
  static constexpr uint32_t kOddFactorInverse = 1;
  static constexpr int kShift = 2;

  template <class V>
  static QUANTC_INLINE void weights(const V (&g)[3], V (&u)[4]) {
    u[0] = g[0] + g[0];
    u[1] = g[0] + g[1] + g[2];
    u[2] = g[0] - g[1] + g[2];
    u[3] = g[2] + g[2];
  }
  template <class V>
  static QUANTC_INLINE void inputs(const V (&d)[4], V (&t)[4]) {
    t[0] = d[0] - d[2];
    t[1] = d[1] + d[2];
    t[2] = d[2] - d[1];
    t[3] = d[1] - d[3];
  }
  template <class V>
  static QUANTC_INLINE void outputs(const V (&m)[4], V (&y)[2]) {
    y[0] = m[0] + m[1] + m[2];
    y[1] = m[1] - m[2] - m[3];
  }
};

template <>
struct Winograd<4> {
  static constexpr int kOutputs = 4;
  static constexpr int kInputs = 6;
  /// On both axes the transforms multiply a sum by 576, which is 9 x 2^6.
  static constexpr uint32_t kOddFactorInverse = 0x38e38e39;
  static_assert(kOddFactorInverse * 9 == 1);
  static constexpr int kShift = 6;

  /// The last row is a quarter of its usual size, to fit 16 bits; outputs() makes up for it.
  template <class V>
  static QUANTC_INLINE void weights(const V (&g)[3], V (&u)[6]) {
    u[0] = g[0] * 6;
    u[1] = (g[0] + g[1] + g[2]) * -4;
    u[2] = (g[0] - g[1] + g[2]) * -4;
    u[3] = g[0] + g[1] * 2 + g[2] * 4;
    u[4] = g[0] - g[1] * 2 + g[2] * 4;
    u[5] = g[2] * 6;
  }
  template <class V>
  static QUANTC_INLINE void inputs(const V (&d)[6], V (&t)[6]) {
    const V even = d[4] - d[2] * 4;
    const V odd = d[3] - d[1] * 4;
    const V even_stride = d[4] - d[2];
    const V odd_stride = d[3] - d[1];
    t[0] = (d[0] - d[2]) * 4 + even_stride;
    t[1] = even + odd;
    t[2] = even - odd;
    t[3] = even_stride + odd_stride * 2;
    t[4] = even_stride - odd_stride * 2;
    t[5] = d[5] - d[3] - odd_stride * 4;
  }
  template <class V>
  static QUANTC_INLINE void outputs(const V (&m)[6], V (&y)[4]) {
    const V near_sum = m[1] + m[2];
    const V near_difference = m[1] - m[2];
    const V far_sum = m[3] + m[4];
    const V far_difference = (m[3] - m[4]) * 2;
    y[0] = m[0] + near_sum + far_sum;
    y[1] = near_difference + far_difference;
    y[2] = near_sum + far_sum * 4;
    y[3] = near_difference + (far_difference + m[5]) * 4;
  }
};

/// A sum of quantized values times weights must stay below this in magnitude.
template <class Form>
inline constexpr int64_t kSumLimit = int64_t{1} << (31 - Form::kShift);

/// Applies a one-axis `transform` to both axes of a square that `read(row, column)` gives, and
/// hands the results to `write(row, column, value)`.
template <int From, int To, class V, class Transform, class Read, class Write>
QUANTC_INLINE void transform_square(Transform transform, Read read, Write write) {
  V halfway[To][From];
  QUANTC_UNROLL for (int column = 0; column < From; ++column) {
    V line[From];
    V result[To];
    QUANTC_UNROLL for (int row = 0; row < From; ++row) line[row] = read(row, column);
    transform(line, result);
    QUANTC_UNROLL for (int row = 0; row < To; ++row) halfway[row][column] = result[row];
  }
  QUANTC_UNROLL for (int row = 0; row < To; ++row) {
    V result[To];
    transform(halfway[row], result);
    QUANTC_UNROLL for (int column = 0; column < To; ++column) write(row, column, result[column]);
  }
}

}  // namespace QUANTC_KERNELS
