#pragma once

#include "kernels/common/moments.h"
#include "kernels/cuda/team.h"

namespace QUANTC_KERNELS::cuda {

/// interleaved_sum() with a lane for each partial sum, so that the bits are the CPU's.
template <class Term>
QUANTC_GPU double warp_sum(int count, Term term) {
  const int whole = count / kWarpThreads * kWarpThreads;
  double sum = 0;
  for (int i = Warp::member(); i < whole; i += kWarpThreads) sum += term(i);
  sum = Warp::sum(sum);
  for (int i = whole; i < count; ++i) sum += term(i);
  return sum;
}

template <class Value>
QUANTC_GPU Standardizer standardizer_of(Value value, int count, float epsilon) {
  const auto mean =
      static_cast<float>(warp_sum(count, [&](int i) { return double{value(i)}; }) / count);
  const double squares = warp_sum(count, [&](int i) {
    const double distance = value(i) - mean;
    return distance * distance;
  });
  return {mean, static_cast<float>(1 / std::sqrt(squares / count + epsilon))};
}

}  // namespace QUANTC_KERNELS::cuda
