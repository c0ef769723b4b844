#pragma once

#include "kernels/cuda/activation.h"

namespace QUANTC_KERNELS::cuda {

/// An unsigned number of T's width, which orders values as is_below() does, or in reverse.
template <class T>
QUANTC_GPU uint64_t order_of(T value, bool is_rising = true) {
  constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(T) - 1);
  constexpr uint64_t kAll = 2 * kSign - 1;
  uint64_t order = 0;
  if constexpr (std::is_same_v<T, float>) {
    const auto bits = same_bits<uint32_t>(value + 0.0F);  // both zeros are one
    order = std::isnan(value) ? kAll : bits ^ (bits >= kSign ? kAll : kSign);
  } else {
    order = (static_cast<uint64_t>(value) & kAll) ^ (std::is_signed_v<T> ? kSign : 0);
  }
  return is_rising ? order : kAll - order;
}

}  // namespace QUANTC_KERNELS::cuda
