#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "library/zig.h"
#include "target/target.h"

namespace quantc::library {

/// The C++ compiler that builds libraries.
class Toolchain {
 public:
  Toolchain() = default;
  /// One that builds for `machine`, which is as in Target. That is `cxx` if given, else the first
  /// that suits of $CXX, a cross g++, g++, clang++, c++ and Zig. The first two may carry arguments,
  /// as in "ccache g++". Fails with what to install.
  static Toolchain find(const std::string& cxx, const std::string& machine = "",
                        const std::filesystem::path& sysroot = {});
  /// That of find(), and nvcc in front of it if the target needs that.
  static Toolchain for_target(const target::Target& target, const std::string& cxx = "",
                              const std::filesystem::path& sysroot = {});
  /// Zig, which alone builds for x86 Windows.
  static Toolchain for_windows(const std::string& cxx = "");
  /// Whether find() has any program to try. One named by `cxx` counts even if it is missing.
  static bool is_available(const std::string& cxx);

  /// Changes whenever the compiler might give other code.
  const std::string& identity() const { return identity_; }
  bool is_for_windows() const { return is_for_windows_; }
  std::vector<std::string> library_link_flags() const;
  std::vector<std::string> program_link_flags(bool wants_static) const;
  /// Runs the compiler in `folder`. A failure carries its output.
  void run(const std::vector<std::string>& arguments, const std::filesystem::path& folder) const;
  /// Makes a static library in `folder`, with the compiler's own `ar`.
  void archive(const std::string& library, const std::vector<std::string>& objects,
               const std::filesystem::path& folder) const;
  /// Makes the import library of the DLL named `dll`, from the exports in `folder`.
  void import_library(const std::string& library, const std::string& dll,
                      const std::filesystem::path& folder) const;

 private:
  Toolchain(const Zig& zig, bool is_for_windows)
      : zig_(zig), is_for_windows_(is_for_windows), identity_(zig.identity()) {}
  Toolchain(std::vector<std::string> command, const std::string& machine,
            const std::filesystem::path& sysroot);
  std::string ask(const std::string& question) const;
  /// Why it cannot build for `machine`, if so.
  std::optional<std::string> obstacle(const std::string& machine) const;
  /// Debian's cross compilers prefer their own C library to a sysroot's.
  bool uses(const std::filesystem::path& sysroot) const;

  std::vector<std::string> command_;
  std::vector<std::string> nvcc_;  ///< If not empty, it runs instead, and calls the other.
  std::optional<Zig> zig_;         ///< In place of both.
  bool is_for_windows_ = false;
  std::string triple_;
  std::string identity_;
};

}  // namespace quantc::library
