#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quantc::data {

/// A text file as UTF-8, whether it was saved so or as UTF-16, less any byte order mark.
std::string read_text(const std::filesystem::path& path);

/// Its lines, trimmed, whichever way they end.
std::vector<std::string> read_lines(const std::filesystem::path& path);

}  // namespace quantc::data
