#include "support/arena_plan.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/common/base.h"

namespace quantc::inline support {

ArenaPlan plan_arena(const std::vector<Lifetime>& buffers) {
  std::vector<size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return buffers[index].first; });
  const auto padded = [&](size_t index) {
    return kernels::round_up(std::max<size_t>(buffers[index].bytes, 1), kernels::kCacheLine);
  };

  // First fit in order of birth: the lowest addresses are reused at once, while still in cache.
  ArenaPlan plan{std::vector<size_t>(buffers.size()), 0};
  std::map<size_t, size_t> live;  // offset -> buffer
  for (const size_t index : order) {
    std::erase_if(
        live, [&](const auto& entry) { return buffers[entry.second].last < buffers[index].first; });
    size_t offset = 0;
    for (const auto& [start, other] : live) {
      if (offset + padded(index) <= start) break;
      offset = start + padded(other);
    }
    const std::optional<size_t> old = buffers[index].may_overwrite;
    if (old && buffers[*old].last == buffers[index].first && padded(*old) >= padded(index))
      offset = plan.offsets[*old];
    live[offset] = index;
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, offset + padded(index));
  }
  return plan;
}

}  // namespace quantc::inline support
