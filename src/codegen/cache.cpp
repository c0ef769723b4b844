#include "codegen/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "support/files.h"
#include "support/hash.h"
#include "support/log.h"

namespace quantc {
namespace {

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The cache holds code that we load, so nobody else may own it.
bool prepare(const fs::path& folder) {
  std::error_code ignored;  // stat() tells
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && ::access(folder.c_str(), W_OK) == 0;
}

/// An entry is its contents followed by their fingerprint. Returns false if they disagree.
bool strip_fingerprint(std::string& entry) {
  const size_t length = Fingerprint().add("").hex().size();
  if (entry.size() < length) return false;
  const std::string stored = entry.substr(entry.size() - length);
  entry.resize(entry.size() - length);
  return Fingerprint().add(entry).hex() == stored;
}

}  // namespace

fs::path cache_directory() {
  if (fs::path chosen = from_environment("QUANTC_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const fs::path base = from_environment("XDG_CACHE_HOME"); !base.empty())
    return base / "quantc";
  const fs::path home = from_environment("HOME");
  return home.empty() ? fs::temp_directory_path() / fmt::format("quantc-{}", ::geteuid())
                      : home / ".cache" / "quantc";
}

std::string cached(const std::string& key, const CacheBuilder& build) {
  const fs::path folder = cache_directory();
  const fs::path entry = folder / (key + ".entry");
  const bool usable = prepare(folder);
  if (usable && ::access(entry.c_str(), R_OK) == 0) {
    std::string bytes = read_file(entry);
    if (strip_fingerprint(bytes)) {
      log_debug("reusing {}", entry.string());
      return bytes;
    }
  }
  const TemporaryDirectory workspace;
  std::string bytes = read_file(build(workspace.path()));
  if (usable) {
    write_file(entry, bytes + Fingerprint().add(bytes).hex());
  } else {
    log_warning(
        "{}: the cache is not a folder that you own and can write; set QUANTC_CACHE_DIR to one",
        folder.string());
  }
  return bytes;
}

}  // namespace quantc
