#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace quantc::library {

/// The kernels that won, as --tuning-log stores them; docs/library.md has the format.
struct TuningLog {
  using Winners = std::map<std::string, std::string>;  ///< By layer shape.
  using Targets = std::map<std::string, Winners>;
  std::map<std::string, Targets> processors;

  static TuningLog read(const std::filesystem::path& path);
  std::string to_json() const;
};

}  // namespace quantc::library
