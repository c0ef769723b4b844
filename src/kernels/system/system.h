#pragma once

// All that a library asks of the operating system. Both files have the same names.

#ifdef _WIN32
#include "kernels/system/windows.h"
#else
#include "kernels/system/linux.h"
#endif

namespace QUANTC_KERNELS {

inline constexpr int kMostThreads = 1024;

/// 0 asks for all. Threads beyond the cores that may run them would only wait for each other.
inline int granted_threads(int requested) {
  return std::min(requested > 0 ? requested : kMostThreads, usable_cores());
}

class Lock {
 public:
  explicit Lock(Monitor& monitor) : monitor_(monitor) { monitor.lock(); }
  ~Lock() { monitor_.unlock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  Monitor& monitor_;
};

}  // namespace QUANTC_KERNELS
