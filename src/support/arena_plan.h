#pragma once

#include <cstddef>
#include <vector>

namespace quantc {

/// A buffer that is in use from step `first` to step `last`, both included.
struct Lifetime {
  size_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
};

struct ArenaPlan {
  std::vector<size_t> offsets;  ///< One per buffer, each a multiple of the cache line.
  size_t bytes = 0;
};

/// Places buffers in one block so that those in use at the same time never overlap.
ArenaPlan plan_arena(const std::vector<Lifetime>& buffers);

}  // namespace quantc
