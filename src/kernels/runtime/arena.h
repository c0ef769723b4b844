#pragma once

#include <algorithm>
#include <span>
#include <utility>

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
  // plan_arena() fills these in.
  size_t offset = 0;  ///< A multiple of the cache line.
  int above = -1;     ///< The next of those in use, while it plans.
};

/// Places buffers in one block so that those in use at the same time never overlap, unless one
/// may overwrite the other. They come in order of birth, and each gets the first place that fits,
/// so the lowest addresses are reused at once, while still in cache.
/// Returns the block's bytes.
inline size_t plan_arena(std::span<Lifetime> buffers) {
  const auto padded = [&](int index) {
    return round_up(std::max<size_t>(buffers[index].bytes, 1), kCacheLine);
  };
  size_t bytes = 0;
  int lowest = -1;
  for (int index = 0; index < std::ssize(buffers); ++index) {
    Lifetime& own = buffers[index];
    int* place = nullptr;
    int* old = nullptr;
    own.offset = 0;
    for (int* link = &lowest;; link = &buffers[*link].above) {
      while (*link >= 0 && buffers[*link].last < own.first) *link = buffers[*link].above;
      if (place == nullptr && (*link < 0 || own.offset + padded(index) <= buffers[*link].offset))
        place = link;
      if (*link < 0) break;
      if (place == nullptr) own.offset = buffers[*link].offset + padded(*link);
      if (*link == own.may_overwrite) old = link;
    }
    if (old != nullptr && buffers[*old].last == own.first && padded(*old) >= padded(index)) {
      own.offset = buffers[*old].offset;
      own.above = buffers[std::exchange(*old, index)].above;
    } else {
      own.above = std::exchange(*place, index);
    }
    bytes = std::max(bytes, own.offset + padded(index));
  }
  return bytes;
}

}  // namespace QUANTC_KERNELS
