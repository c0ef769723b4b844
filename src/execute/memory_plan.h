#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/runtime/arena.h"

namespace quantc::execute {

/// A fixed list of steps over buffers that share one arena.
class MemoryPlan {
 public:
  using Buffer = size_t;
  /// Gets the addresses of the step's buffers, in order.
  using Action = std::function<void(const std::vector<void*>&)>;

  /// Lives from now to the last step that names it.
  Buffer add_buffer(size_t bytes);
  /// Memory that the caller owns and that steps only read; it may be null.
  Buffer add_fixed(const void* address);
  void add_step(std::vector<Buffer> buffers, Action action);
  void keep_to_end(Buffer buffer) { lifetimes_[buffer].last = SIZE_MAX; }

  /// After the last step is added, and before run() or address().
  void allocate();
  void run() const;
  void* address(Buffer buffer) const { return addresses_[buffer]; }

 private:
  struct Step {
    std::vector<Buffer> buffers;
    Action action;
    std::vector<void*> addresses;
  };
  std::vector<Step> steps_;
  std::vector<kernels::Lifetime> lifetimes_;
  std::vector<void*> addresses_;
  std::vector<bool> fixed_;
  std::vector<std::byte> arena_;
};

}  // namespace quantc::execute
