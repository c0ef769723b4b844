#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// A buffer that is in use from step `first` to step `last`, both included.
struct Lifetime {
  size_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
  /// An earlier buffer whose place this one may take in its first step, if that is the other's
  /// last; or -1.
  int may_overwrite = -1;
};

struct ArenaPlan {
  std::vector<size_t> offsets;  ///< One per buffer, each a multiple of the cache line.
  size_t bytes = 0;
};

/// Places buffers in one block so that those in use at the same time never overlap, unless one
/// may overwrite the other. They come in order of birth, and each gets the first place that fits,
/// so the lowest addresses are reused at once, while still in cache.
inline ArenaPlan plan_arena(const std::vector<Lifetime>& buffers) {
  const auto padded = [&](size_t index) {
    return round_up(std::max<size_t>(buffers[index].bytes, 1), kCacheLine);
  };
  ArenaPlan plan{std::vector<size_t>(buffers.size()), 0};
  std::vector<size_t> live;  // by offset
  for (size_t index = 0; index < buffers.size(); ++index) {
    const Lifetime& own = buffers[index];
    std::erase_if(live, [&](size_t other) { return buffers[other].last < own.first; });
    size_t offset = 0;
    auto next = live.begin();
    for (; next != live.end() && offset + padded(index) > plan.offsets[*next]; ++next)
      offset = plan.offsets[*next] + padded(*next);
    const auto old = std::find(live.begin(), live.end(), static_cast<size_t>(own.may_overwrite));
    if (old != live.end() && buffers[*old].last == own.first && padded(*old) >= padded(index)) {
      offset = plan.offsets[std::exchange(*old, index)];
    } else {
      live.insert(next, index);
    }
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, offset + padded(index));
  }
  return plan;
}

}  // namespace QUANTC_KERNELS
