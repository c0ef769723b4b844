#pragma once

#include <atomic>
#include <new>
#include <utility>

#include "kernels/system/system.h"

namespace QUANTC_KERNELS {

/// As std::shared_ptr, which would need the C++ runtime. T has `bool is_whole() const`, which is
/// false if its constructor found too little memory.
template <class T>
class Shared {
 public:
  /// Null unless the object is whole.
  template <class... Arguments>
  static Shared make(Arguments&&... arguments) {
    Shared made;
    if (void* room = allocate_aligned(kCacheLine, sizeof(Box)))
      made.box_ = new (room) Box{T(std::forward<Arguments>(arguments)...)};
    return made && made->is_whole() ? std::move(made) : Shared();
  }

  Shared() = default;
  Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) box_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ == nullptr || box_->owners.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
    box_->~Box();
    free_aligned(box_);
  }

  /// The object is then never destroyed.
  void abandon() { box_ = nullptr; }

  T* get() const { return box_ != nullptr ? &box_->value : nullptr; }
  T& operator*() const { return box_->value; }
  T* operator->() const { return &box_->value; }
  explicit operator bool() const { return box_ != nullptr; }

 private:
  struct Box {
    T value;
    std::atomic<int> owners{1};
  };

  Box* box_ = nullptr;
};

}  // namespace QUANTC_KERNELS
