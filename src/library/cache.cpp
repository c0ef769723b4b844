#include "library/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <optional>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::library {
namespace {

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The cache holds code that we load, so nobody else may own it or write to it.
bool prepare(const fs::path& folder) {
  std::error_code ignored;  // stat() tells
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & S_IWOTH) == 0 &&
         ::access(folder.c_str(), W_OK) == 0;
}

constexpr const char* kEntrySuffix = ".entry";

/// An entry is its contents followed by their fingerprint. None unless it is whole, and our own.
std::optional<std::string> read_entry(const fs::path& entry) {
  struct stat status {};
  if (::stat(entry.c_str(), &status) != 0 || status.st_uid != ::geteuid()) return std::nullopt;
  std::string bytes;
  try {
    bytes = read_file(entry);
  } catch (const Error&) {
    return std::nullopt;  // another process has just evicted it
  }
  const size_t length = Fingerprint().add("").hex().size();
  if (bytes.size() < length) return std::nullopt;
  const std::string stored = bytes.substr(bytes.size() - length);
  bytes.resize(bytes.size() - length);
  if (Fingerprint().add(bytes).hex() != stored) return std::nullopt;
  return bytes;
}

uint64_t size_limit() {
  constexpr uint32_t kDefaultMegabytes = 2000;
  const std::string text = from_environment("QUANTC_CACHE_MB").string();
  const auto megabytes = text.empty() ? kDefaultMegabytes : parse_number<uint32_t>(text);
  if (!megabytes) fail_usage("QUANTC_CACHE_MB takes a whole number, not {}", quote(text));
  return uint64_t{*megabytes} * 1'000'000;
}

/// Removes the entries that were used longest ago, and what killed processes have left.
void evict(const fs::path& folder, uint64_t limit) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_age;
  std::error_code error;  // other processes remove files too
  for (const fs::directory_entry& file : fs::directory_iterator(folder, error)) {
    const auto time = file.last_write_time(error);
    if (file.path().extension() == kEntrySuffix) by_age.emplace(time, file.path());
    if (!error && time < long_ago && file.path().filename().string().starts_with(kStagedPrefix))
      fs::remove(file.path(), error);
  }
  uint64_t total = 0;
  for (const auto& [time, path] : by_age) {
    const uint64_t bytes = fs::file_size(path, error);
    if (!error && (total += bytes) > limit) fs::remove(path, error);
  }
}

/// The cache only saves time, so a full disk there fails nothing.
void store_entry(const fs::path& entry, const std::string& bytes) {
  try {
    OutputFiles files;
    files.add_private(entry, bytes + Fingerprint().add(bytes).hex());
    files.commit();
  } catch (const Error& error) {
    log_warning("compiled code is not cached: {}", error.what());
  }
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

std::optional<fs::path> usable_cache() {
  return prepare(cache_directory()) ? std::optional(cache_directory()) : std::nullopt;
}

std::string cached(const std::string& key, const CacheBuilder& build) {
  const fs::path folder = cache_directory();
  const fs::path entry = folder / (key + kEntrySuffix);
  const uint64_t limit = size_limit();
  const bool usable = prepare(folder);
  if (auto bytes = usable ? read_entry(entry) : std::nullopt) {
    log_debug("reusing {}", entry.string());
    std::error_code ignored;
    fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
    return std::move(*bytes);
  }
  const TemporaryDirectory workspace;
  std::string bytes = read_file(build(workspace.path()));
  if (usable) {
    if (bytes.size() < limit) store_entry(entry, bytes);
    evict(folder, limit);
  } else if (static std::atomic_flag warned; !warned.test_and_set()) {
    log_warning(
        "{}: the cache is not a folder that you alone can write; set QUANTC_CACHE_DIR to one",
        folder.string());
  }
  return bytes;
}

}  // namespace quantc::library
