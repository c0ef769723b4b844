#pragma once

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

inline constexpr int kMostThreads = 1024;

/// The whole cores that a cgroup folder's quota allows, or `cores` if that is fewer.
inline int limit_by_quota(int cores, const std::string& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {  // version 2, then version 1
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0 || quota / period >= cores) return cores;
  return quota < period ? 1 : static_cast<int>(quota / period);
}

/// Applies the quota of each cgroup that `membership` lists, and of their ancestors.
inline int limit_by_cgroups(int cores, std::istream& membership, const std::string& mount) {
  for (std::string line; std::getline(membership, line);) {  // id:controllers:path
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string root = controllers.empty() ? mount : mount + "/cpu";
    for (std::string path = line.substr(second + 1); path.starts_with('/');
         path.resize(path.rfind('/')))
      cores = limit_by_quota(cores, root + path);
    cores = limit_by_quota(cores, root);
  }
  return cores;
}

/// The cores of this thread's affinity.
inline int allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  // It fails where there are more cores than a set holds.
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// The cores that this process may use, by its affinity and its cgroup quota.
inline int usable_cores() {
  std::ifstream membership("/proc/self/cgroup");
  return limit_by_cgroups(allowed_cores(), membership, "/sys/fs/cgroup");
}

/// 0 asks for all. Threads beyond the cores that may run them would only wait for each other.
inline int granted_threads(int requested) {
  return std::min(requested > 0 ? requested : kMostThreads, usable_cores());
}

}  // namespace QUANTC_KERNELS
