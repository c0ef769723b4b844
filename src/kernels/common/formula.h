#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "kernels/common/base.h"

// The arithmetic of sizes, as the compiler folds it and as a library works it out for a new shape.

namespace QUANTC_KERNELS {

/// Those from kToFloat on take or give a float32 as its bits.
enum class Operation : int {
  kNumber,
  kAxis,
  kAdd,
  kMultiply,
  kFloorDivide,
  kTruncatingDivide,
  kMinimum,
  kLess,
  kBroadcast,
  kToFloat,
  kFromFloat,
  kFloatAdd,
  kFloatMultiply,
  kFloatDivide,
  kFloatFloor,
};

/// It saturates, so that a size which is too large stays so. Dividing by 0 gives 0.
inline int64_t apply(Operation operation, int64_t a, int64_t b) {
  const auto saturated = [](auto wide) {
    return static_cast<int64_t>(std::clamp<decltype(wide)>(wide, -INT64_MAX, INT64_MAX));
  };
  const auto bits = [](float value) { return std::bit_cast<int32_t>(value); };
  const auto x = std::bit_cast<float>(static_cast<int32_t>(a));
  const auto y = std::bit_cast<float>(static_cast<int32_t>(b));
  const __int128_t wide = a;
  switch (operation) {
    case Operation::kAdd:
      return saturated(wide + b);
    case Operation::kMultiply:
      return saturated(wide * b);
    case Operation::kFloorDivide:
      return b == 0
                 ? 0
                 : saturated(wide) / b - (saturated(wide) % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case Operation::kTruncatingDivide:
      return b == 0 ? 0 : saturated(wide) / b;
    case Operation::kMinimum:
      return std::min(a, b);
    case Operation::kLess:
      return a < b ? 1 : 0;
    case Operation::kBroadcast:
      return a == 1 ? b : a;
    case Operation::kToFloat:
      return bits(static_cast<float>(a));
    case Operation::kFromFloat:
      return std::abs(x) < 0x1p62F ? static_cast<int64_t>(x) : INT64_MAX;
    case Operation::kFloatAdd:
      return bits(x + y);
    case Operation::kFloatMultiply:
      return bits(x * y);
    case Operation::kFloatDivide:
      return bits(x / y);
    case Operation::kFloatFloor:
      return bits(std::floor(x));
    default:
      return a;
  }
}

struct Formula {
  Operation operation;
  int64_t a;  ///< A number, an open axis, or like `b` an earlier formula.
  int b;
};

/// Writes a result for each formula.
inline void evaluate(std::span<const Formula> formulas, std::span<const int64_t> axes,
                     std::span<int64_t> results) {
  for (size_t i = 0; i < formulas.size(); ++i) {
    const auto& [operation, a, b] = formulas[i];
    results[i] = operation == Operation::kNumber ? a
                 : operation == Operation::kAxis ? axes[a]
                                                 : apply(operation, results[a], results[b]);
  }
}

/// A number, or a formula's result.
struct Size {
  int64_t number = 0;
  int formula = -1;

  int64_t among(std::span<const int64_t> results) const {
    return formula < 0 ? number : results[formula];
  }
};

}  // namespace QUANTC_KERNELS
