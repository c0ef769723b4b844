#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace quantc::inline support {

struct ProcessResult {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended it.
  std::string output;
  std::string errors;
};

using Variables = std::map<std::string, std::string>;

/// The absolute path of an executable, searching PATH for a bare name.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Runs a program to its end, in `directory` if one is given. No shell interprets the arguments.
/// `variables` change its environment. It and its children do not outlive this process.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& directory = {},
                          const Variables& variables = {});

}  // namespace quantc::inline support
