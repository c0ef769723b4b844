#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace quantc {

namespace fs = std::filesystem;

/// The whole file. Failing to read it is an input error that names it.
std::string read_file(const fs::path& path);

/// The extension in lower case, with its dot.
std::string extension_of(const fs::path& path);

/// Refuses, before any work is spent, an output that could not be written or is one of `inputs`.
void check_output_path(const fs::path& path, const std::vector<fs::path>& inputs = {});

/// Files that appear whole or not at all. Each is written under a temporary name beside its
/// destination, and commit() renames them once all are on disk.
class OutputFiles {
 public:
  OutputFiles() = default;
  ~OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  void add(const fs::path& path, std::string_view bytes, bool executable = false);
  void commit();

 private:
  struct Staged {
    fs::path temporary;
    fs::path destination;
  };
  std::vector<Staged> staged_;
};

/// One file, written as OutputFiles does.
void write_file(const fs::path& path, std::string_view bytes);

/// A fresh private folder that is removed with all it holds.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path());
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace quantc
