#pragma once

#include <algorithm>

#include "kernels/common/base.h"

// How a layer's work is cut into tasks.

namespace QUANTC_KERNELS {

inline constexpr int64_t kLeastTaskMacs = 1 << 18;

/// About `wanted` bands and at most `most`: a number that two or four threads share evenly.
constexpr int even_bands(int wanted, int most) {
  return std::clamp(wanted > 2 ? (wanted + 1) / 4 * 4 : wanted, 1, most);
}

/// Into how many tasks to cut each band's `blocks`, so that many cores have work.
constexpr int tasks_per_band(int64_t macs, int bands, int blocks) {
  constexpr int64_t kWantedTasks = 32;
  const int64_t tasks = std::min(kWantedTasks, macs / kLeastTaskMacs);
  return static_cast<int>(std::clamp<int64_t>(tasks / bands, 1, blocks));
}

/// How many times lower the bands may be cut for yet more cores, if `possible` allows so many.
constexpr int most_split(int64_t macs, int tasks, int possible) {
  constexpr int64_t kMostTasks = 128;
  const int64_t wanted = std::min(kMostTasks, macs / kLeastTaskMacs) / tasks;
  return static_cast<int>(std::max<int64_t>(1, std::min<int64_t>(wanted, possible)));
}

}  // namespace QUANTC_KERNELS
