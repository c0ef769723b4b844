#pragma once

#include <cstring>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// An IEEE float16, for storage: all arithmetic is done in float32.
struct Half {
  uint16_t bits = 0;

  Half() = default;
  /// To the nearest, ties to even.
  QUANTC_PORTABLE explicit Half(float value) {
    constexpr uint32_t kInfinity = 0x7F800000;
    constexpr uint32_t kRoundsToInfinity = 0x477FF000;  // 65520
    constexpr uint32_t kLeastNormal = 0x38800000;       // 2^-14
    const uint32_t magnitude = bits_of(value) & 0x7FFFFFFF;
    uint32_t result = 0;
    if (magnitude >= kRoundsToInfinity) {
      result = magnitude > kInfinity ? 0x7E00 : 0x7C00;
    } else if (magnitude < kLeastNormal) {
      // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition rounds.
      result = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
    } else {
      result = (magnitude - kExponentShift + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    }
    bits = static_cast<uint16_t>(result | (bits_of(value) >> 16 & 0x8000));
  }

  QUANTC_PORTABLE operator float() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    const uint32_t shift = magnitude >= 0x7C00 ? 2 * kExponentShift : kExponentShift;
    const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F
                                          : float_of((magnitude << 13) + shift);
    return (bits & 0x8000) != 0 ? -value : value;
  }

 private:
  /// The difference of the two formats' exponent biases, in a float's exponent field.
  static constexpr uint32_t kExponentShift = uint32_t{127 - 15} << 23;

  static QUANTC_PORTABLE uint32_t bits_of(float value) {
    uint32_t result = 0;
    std::memcpy(&result, &value, sizeof result);
    return result;
  }
  static QUANTC_PORTABLE float float_of(uint32_t pattern) {
    float result = 0;
    std::memcpy(&result, &pattern, sizeof result);
    return result;
  }
};

}  // namespace QUANTC_KERNELS
