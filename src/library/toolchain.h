#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "target/target.h"

namespace quantc::library {

/// The C++ compiler that builds libraries.
class Toolchain {
 public:
  Toolchain() = default;
  /// One that builds for `machine`, which is as in Target. That is `cxx` if given, else the first
  /// that suits of $CXX, g++, a cross g++, clang++ and c++. The first two may carry arguments, as
  /// in "ccache g++". Fails with what to install.
  static Toolchain find(const std::string& cxx, const std::string& machine = "",
                        const std::filesystem::path& sysroot = {});
  /// That of find(), and nvcc in front of it if the target needs that.
  static Toolchain for_target(const target::Target& target, const std::string& cxx = "",
                              const std::filesystem::path& sysroot = {});
  /// Whether find() has any program to try. One named by `cxx` counts even if it is missing.
  static bool is_available(const std::string& cxx);

  /// Changes whenever the compiler might give other code.
  const std::string& identity() const { return identity_; }
  /// Runs the compiler in `folder`. A failure carries its output.
  void run(const std::vector<std::string>& arguments, const std::filesystem::path& folder) const;
  /// Makes a static library in `folder`, with the compiler's own `ar`.
  void archive(const std::string& library, const std::vector<std::string>& objects,
               const std::filesystem::path& folder) const;

 private:
  Toolchain(std::vector<std::string> command, const std::string& machine,
            const std::filesystem::path& sysroot);
  std::string ask(const std::string& question) const;
  /// Why it cannot build for `machine`, if so.
  std::optional<std::string> obstacle(const std::string& machine) const;
  /// Debian's cross compilers prefer their own C library to a sysroot's.
  bool uses(const std::filesystem::path& sysroot) const;

  std::vector<std::string> command_;
  std::vector<std::string> nvcc_;  ///< If not empty, it runs instead, and calls the other.
  std::string triple_;
  std::string identity_;
};

}  // namespace quantc::library
