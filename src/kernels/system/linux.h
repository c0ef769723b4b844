#pragma once

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ctime>

#include "kernels/system/cgroups.h"

namespace QUANTC_KERNELS {

/// A mutex, and a condition to wait for while holding it.
class Monitor {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }
  void wait() { pthread_cond_wait(&condition_, &mutex_); }
  void wake_all() { pthread_cond_broadcast(&condition_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition_ = PTHREAD_COND_INITIALIZER;
};

class Thread {
 public:
  /// Calls `body.run()`. Returns false if the system refuses.
  template <class Body>
  bool start(Body& body) {
    const auto enter = [](void* given) -> void* {
      static_cast<Body*>(given)->run();
      return nullptr;
    };
    return pthread_create(&handle_, nullptr, enter, &body) == 0;
  }
  void join() const { pthread_join(handle_, nullptr); }

 private:
  pthread_t handle_;
};

inline void yield_core() { sched_yield(); }

/// It changes in a forked child.
inline int process_number() { return getpid(); }

inline int64_t steady_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

/// Null if there is no room.
inline void* allocate_aligned(size_t alignment, size_t bytes) {
  void* block = nullptr;
  return posix_memalign(&block, alignment, bytes) == 0 ? block : nullptr;
}
inline void free_aligned(void* block) { std::free(block); }
inline void prefer_huge_pages(void* block, size_t bytes) { madvise(block, bytes, MADV_HUGEPAGE); }

/// By this thread's affinity, and the process's cgroup quota.
inline int usable_cores() {
  cpu_set_t allowed;
  // It fails where there are more cores than a set holds.
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : std::max(1, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
  return limit_by_cgroups(cores, "/proc/self/cgroup", "/sys/fs/cgroup");
}

}  // namespace QUANTC_KERNELS
