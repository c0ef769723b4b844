#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "codegen/target.h"

namespace quantc {

/// The C++ compiler that builds libraries.
class Toolchain {
 public:
  /// `cxx` if given, else $CXX, else g++, clang++ or c++. Either of the first two may carry
  /// arguments, as in "ccache g++". Fails with what to install.
  static Toolchain find(const std::string& cxx);
  /// Whether find() has any program to try. One named by `cxx` counts even if it is missing.
  static bool is_available(const std::string& cxx);

  /// Changes whenever the compiler might give other code.
  const std::string& identity() const { return identity_; }
  void check_supports(const Target& target) const;
  /// Runs the compiler in `folder`. A failure carries its output.
  void run(const std::vector<std::string>& arguments, const std::filesystem::path& folder) const;

 private:
  std::vector<std::string> command_;
  std::string machine_;
  std::string identity_;
};

}  // namespace quantc
