#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// A zeroed, aligned block, on huge pages where it is large enough and the system has them.
class Memory {
 public:
  explicit Memory(size_t bytes) {
    constexpr size_t kHugePage = size_t{2} << 20;
    const size_t alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
    const size_t size = round_up(bytes + 1, alignment);
    bytes_ = size;
    block_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, size)));
    if (!block_) throw std::bad_alloc();
    if (alignment == kHugePage) madvise(block_.get(), size, MADV_HUGEPAGE);
    std::memset(block_.get(), 0, size);  // also takes the page faults now rather than in a run
  }

  /// `old` itself, if it is large enough.
  static std::shared_ptr<const Memory> holding(size_t bytes, std::shared_ptr<const Memory> old) {
    return old && bytes < old->bytes_ ? std::move(old) : std::make_shared<const Memory>(bytes);
  }

  std::byte* data() const { return block_.get(); }

 private:
  struct Free {
    void operator()(std::byte* block) const { std::free(block); }
  };
  std::unique_ptr<std::byte, Free> block_;
  size_t bytes_;
};

}  // namespace QUANTC_KERNELS
