#pragma once

#include <filesystem>
#include <mutex>
#include <set>

namespace quantc::inline support {

/// The temporary files and folders that an interrupt must remove. It waits while one of these
/// lives.
class Leftovers {
 public:
  Leftovers();

  void add(const std::filesystem::path& path) { paths_.insert(path); }
  /// From the disk too, if it is still there.
  void remove(const std::filesystem::path& path);
  void remove_all();

 private:
  std::unique_lock<std::mutex> lock_;
  std::set<std::filesystem::path>& paths_;
};

}  // namespace quantc::inline support
