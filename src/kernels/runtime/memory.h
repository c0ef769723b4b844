#pragma once

#include <cstring>

#include "kernels/runtime/shared.h"

namespace QUANTC_KERNELS {

/// A zeroed, aligned block, on huge pages where it is large enough and the system has them.
class Memory {
 public:
  explicit Memory(size_t bytes) {
    constexpr size_t kHugePage = size_t{2} << 20;
    const size_t alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
    bytes_ = round_up(bytes + 1, alignment);
    block_ = static_cast<std::byte*>(allocate_aligned(alignment, bytes_));
    if (block_ == nullptr) return;
    if (alignment == kHugePage) prefer_huge_pages(block_, bytes_);
    std::memset(block_, 0, bytes_);  // also takes the page faults now rather than in a run
  }
  ~Memory() { free_aligned(block_); }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// `old` itself, if it is large enough.
  static Shared<Memory> holding(size_t bytes, Shared<Memory> old) {
    return old && bytes < old->bytes_ ? std::move(old) : Shared<Memory>::make(bytes);
  }

  bool is_whole() const { return block_ != nullptr; }
  std::byte* data() const { return block_; }

 private:
  std::byte* block_;
  size_t bytes_;
};

}  // namespace QUANTC_KERNELS
