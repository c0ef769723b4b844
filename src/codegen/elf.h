#pragma once

#include <string>
#include <string_view>

namespace quantc {

/// Refuses what is not a whole shared library for this machine. `start` is the file's first bytes.
void check_loadable(std::string_view start, size_t file_bytes);

/// The newest version of `family`, such as "GLIBC", that a shared library asks for; empty if none.
std::string needed_version(std::string_view library, std::string_view family);

}  // namespace quantc
