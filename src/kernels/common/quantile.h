#pragma once

#include <cmath>
#include <vector>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// Of sorted values, interpolating between neighbours.
inline double quantile(const std::vector<double>& values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<size_t>(position)],
                   values[static_cast<size_t>(std::ceil(position))],
                   position - std::floor(position));
}

}  // namespace QUANTC_KERNELS
