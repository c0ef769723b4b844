#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/subprocess.h"

namespace quantc::library {

/// Zig's clang, which brings the C library of every system that it builds for.
class Zig {
 public:
  using Words = std::vector<std::string>;

  /// Whether `command` starts Zig, as in "zig c++" or "python -m ziglang".
  static bool is_started_by(const Words& command);
  /// That of the `ziglang` package that was installed beside quantc, or else one on PATH. Empty if
  /// there is none.
  static Words find();

  Zig(Words command, const std::string& machine, bool is_for_windows);

  const std::string& identity() const { return identity_; }
  /// The command that does what g++ would do with these arguments.
  Words compiling(const Words& arguments) const;
  /// One of Zig's other programs, such as "ar".
  Words tool(const std::string& name) const;
  /// Zig keeps the C libraries that it has built, but no copy of a model. It stamps no date.
  static Variables variables_for(const std::filesystem::path& folder);

 private:
  Words command_;
  std::string triple_;
  std::string identity_;
};

}  // namespace quantc::library
