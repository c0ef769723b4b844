#pragma once

#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <malloc.h>
#include <windows.h>

#include <algorithm>
#include <bit>

#include "kernels/common/base.h"

// linux.h says what each does.

namespace QUANTC_KERNELS {

class Monitor {
 public:
  void lock() { AcquireSRWLockExclusive(&mutex_); }
  void unlock() { ReleaseSRWLockExclusive(&mutex_); }
  void wait() { SleepConditionVariableSRW(&condition_, &mutex_, INFINITE, 0); }
  void wake_all() { WakeAllConditionVariable(&condition_); }

 private:
  SRWLOCK mutex_ = SRWLOCK_INIT;
  CONDITION_VARIABLE condition_ = CONDITION_VARIABLE_INIT;
};

class Thread {
 public:
  template <class Body>
  bool start(Body& body) {
    const auto enter = [](void* given) -> DWORD {
      static_cast<Body*>(given)->run();
      return 0;
    };
    handle_ = CreateThread(nullptr, 0, enter, &body, 0, nullptr);
    return handle_ != nullptr;
  }
  void join() const {
    WaitForSingleObject(handle_, INFINITE);
    CloseHandle(handle_);
  }

 private:
  HANDLE handle_;
};

inline void yield_core() { SwitchToThread(); }

/// There is no fork.
inline int process_number() { return 0; }

inline int64_t steady_nanoseconds() {
  constexpr int64_t kSecond = 1'000'000'000;
  LARGE_INTEGER ticks;
  LARGE_INTEGER rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * kSecond +
         ticks.QuadPart % rate.QuadPart * kSecond / rate.QuadPart;
}

inline void* allocate_aligned(size_t alignment, size_t bytes) {
  return _aligned_malloc(bytes, alignment);
}
inline void free_aligned(void* block) { _aligned_free(block); }
/// They need a privilege that programs seldom have.
inline void prefer_huge_pages(void* /*block*/, size_t /*bytes*/) {}

/// The process has no mask once it spans several groups of 64.
inline int usable_cores() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return own != 0 ? std::popcount(own)
                  : std::max(1, static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

}  // namespace QUANTC_KERNELS
