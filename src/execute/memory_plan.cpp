#include "execute/memory_plan.h"

#include <algorithm>
#include <memory>

#include "kernels/common/base.h"

namespace quantc::execute {

MemoryPlan::Buffer MemoryPlan::add_buffer(size_t bytes) {
  lifetimes_.push_back({bytes, steps_.size(), steps_.size()});
  addresses_.push_back(nullptr);
  fixed_.push_back(false);
  return lifetimes_.size() - 1;
}

MemoryPlan::Buffer MemoryPlan::add_fixed(const void* address) {
  const Buffer buffer = add_buffer(0);
  addresses_[buffer] = const_cast<void*>(address);  // oneDNN takes even its inputs as void*
  fixed_[buffer] = true;
  return buffer;
}

void MemoryPlan::add_step(std::vector<Buffer> buffers, Action action) {
  for (const Buffer buffer : buffers) {
    if (!fixed_[buffer]) lifetimes_[buffer].last = std::max(lifetimes_[buffer].last, steps_.size());
  }
  steps_.push_back({std::move(buffers), std::move(action), {}});
}

void MemoryPlan::allocate() {
  const size_t bytes = kernels::plan_arena(lifetimes_);
  arena_.resize(bytes + kernels::kCacheLine);
  void* start = arena_.data();
  size_t room = arena_.size();
  auto* base = static_cast<std::byte*>(std::align(kernels::kCacheLine, bytes, start, room));
  for (Buffer buffer = 0; buffer < addresses_.size(); ++buffer) {
    if (!fixed_[buffer]) addresses_[buffer] = base + lifetimes_[buffer].offset;
  }
  for (Step& step : steps_) {
    for (const Buffer buffer : step.buffers) step.addresses.push_back(addresses_[buffer]);
  }
}

void MemoryPlan::run() const {
  for (const Step& step : steps_) step.action(step.addresses);
}

}  // namespace quantc::execute
