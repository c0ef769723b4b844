#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace quantc::library {

/// $QUANTC_CACHE_DIR, else quantc/ below $XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_directory();

/// That, if it is there or can be made, and nobody else may write to it.
std::optional<std::filesystem::path> usable_cache();

/// Builds a file in the empty folder that it is given, and returns its path.
using CacheBuilder = std::function<std::filesystem::path(const std::filesystem::path& folder)>;

/// The bytes stored under `key`, built first if they are absent or damaged. An entry appears by a
/// rename, so any number of processes may share the cache. If the cache cannot be written, the
/// file is built elsewhere, with a warning. $QUANTC_CACHE_MB limits its size.
std::string cached(const std::string& key, const CacheBuilder& build);

}  // namespace quantc::library
