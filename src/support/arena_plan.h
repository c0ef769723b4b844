#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace quantc::inline support {

/// A buffer that is in use from step `first` to step `last`, both included.
struct Lifetime {
  size_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
  /// An earlier buffer whose place this one may take in its first step, if that is the other's
  /// last.
  std::optional<size_t> may_overwrite = {};
};

struct ArenaPlan {
  std::vector<size_t> offsets;  ///< One per buffer, each a multiple of the cache line.
  size_t bytes = 0;
};

/// Places buffers in one block so that those in use at the same time never overlap, unless one
/// may overwrite the other.
ArenaPlan plan_arena(const std::vector<Lifetime>& buffers);

}  // namespace quantc::inline support
