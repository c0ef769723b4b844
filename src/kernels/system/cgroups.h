#pragma once

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// The whole cores that the quota in a cgroup's folder allows, or `cores` if that is fewer.
inline int limit_by_quota(int cores, const char* mount, const char* hierarchy,
                          std::string_view group) {
  long long quota = 0;
  long long period = 0;
  const auto read = [&](const char* name, long long* first, long long* second) {
    char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%s%s%.*s/%s", mount, hierarchy,
                  static_cast<int>(group.size()), group.data(), name);
    std::FILE* file = std::fopen(path, "re");
    if (file == nullptr) return 0;
    const int count = std::fscanf(file, "%lld %lld", first, second);
    std::fclose(file);
    return count;
  };
  if (read("cpu.max", &quota, &period) < 2) {  // version 2, then version 1
    read("cpu.cfs_quota_us", &quota, &quota);
    read("cpu.cfs_period_us", &period, &period);
  }
  if (quota <= 0 || period <= 0 || quota / period >= cores) return cores;
  return quota < period ? 1 : static_cast<int>(quota / period);
}

/// Applies the quota of each cgroup that the file `membership` lists, and of their ancestors.
inline int limit_by_cgroups(int cores, const char* membership, const char* mount) {
  std::FILE* file = std::fopen(membership, "re");
  if (file == nullptr) return cores;
  for (char line[PATH_MAX]; std::fgets(line, sizeof line, file) != nullptr;) {
    // id:controllers:path
    char* controllers = std::strchr(line, ':');
    char* end = controllers != nullptr ? std::strchr(controllers + 1, ':') : nullptr;
    if (end == nullptr) continue;
    std::string_view group(end + 1, std::strcspn(end + 1, "\n"));
    *controllers = *end = ',';
    const bool is_unified = end == controllers + 1;
    if (!is_unified &&
        std::string_view(controllers, end + 1).find(",cpu,") == std::string_view::npos)
      continue;
    const char* hierarchy = is_unified ? "" : "/cpu";
    for (; group.starts_with('/'); group.remove_suffix(group.size() - group.rfind('/')))
      cores = limit_by_quota(cores, mount, hierarchy, group);
    cores = limit_by_quota(cores, mount, hierarchy, "");
  }
  std::fclose(file);
  return cores;
}

}  // namespace QUANTC_KERNELS
