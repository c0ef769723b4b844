#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quantc {

/// A text file as UTF-8, whether it was saved so or as UTF-16, less any byte order mark.
std::string read_text(const std::filesystem::path& path);

/// Its lines, trimmed, whichever way they end.
std::vector<std::string> read_lines(const std::filesystem::path& path);

/// Class names, one to a line; line n names class n - 1.
std::vector<std::string> read_class_names(const std::filesystem::path& path);

}  // namespace quantc
