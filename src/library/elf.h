#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quantc::library {

/// Refuses what is not a whole shared library for this machine.
void check_loadable(const std::filesystem::path& library);

/// The newest version of `family`, such as "GLIBC", that a shared library asks for; empty if none.
std::string needed_version(std::string_view library, std::string_view family);

}  // namespace quantc::library
