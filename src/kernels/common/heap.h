#pragma once

#include <cstdlib>
#include <span>
#include <type_traits>
#include <utility>

#include "kernels/common/base.h"

// A library links no C++ runtime, so it has no containers and no exceptions.

namespace QUANTC_KERNELS {

/// Arrays that are freed together. After the first that finds no memory, all are empty, so that one
/// check serves several.
class Heap {
 public:
  Heap() = default;
  Heap(Heap&& other) noexcept { *this = std::move(other); }
  Heap& operator=(Heap&& other) noexcept {
    std::swap(last_, other.last_);
    std::swap(is_exhausted_, other.is_exhausted_);
    return *this;
  }
  ~Heap() {
    while (last_ != nullptr) std::free(std::exchange(last_, last_->before));
  }

  /// Zeros, and kReadSlack more.
  template <class T>
  std::span<T> take(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignof(Block));
    void* room =
        is_exhausted_ ? nullptr : std::calloc(1, sizeof(Block) + count * sizeof(T) + kReadSlack);
    is_exhausted_ = room == nullptr;
    if (is_exhausted_) return {};
    static_cast<Block*>(room)->before = last_;
    last_ = static_cast<Block*>(room);
    return {reinterpret_cast<T*>(last_ + 1), count};
  }

  /// An empty list, with room to append() so many.
  template <class T>
  std::span<T> reserve(size_t count) {
    return take<T>(count).first(0);
  }

  bool is_exhausted() const { return is_exhausted_; }

 private:
  struct alignas(16) Block {
    Block* before;
  };

  Block* last_ = nullptr;
  bool is_exhausted_ = false;
};

template <class T>
void append(std::span<T>& list, const std::type_identity_t<T>& item) {
  list = {list.data(), list.size() + 1};
  list.back() = item;
}

}  // namespace QUANTC_KERNELS
