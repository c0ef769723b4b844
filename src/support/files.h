#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace quantc {

namespace fs = std::filesystem;

/// The whole file. Failing to read it is an input error that names it.
std::string read_file(const fs::path& path);

/// Git leaves such a note in place of a large file that was not fetched.
void refuse_lfs_pointer(std::string_view bytes);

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
  /// For its owner's eyes only.
  void add_private(const fs::path& path, std::string_view bytes);
  void commit();

 private:
  void stage(const fs::path& path, std::string_view bytes, unsigned mode);

  struct Staged {
    fs::path temporary;
    fs::path destination;
  };
  std::vector<Staged> staged_;
};

/// One file, written as OutputFiles does.
void write_file(const fs::path& path, std::string_view bytes);

/// Excludes other processes from a file or folder. A process that is killed releases it.
class FileLock {
 public:
  /// `flags` are those of open().
  FileLock(const fs::path& path, int flags);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Under a lock, adds `addition(text so far)` to a file's end: all of it, or none.
void append_to_file(const fs::path& path,
                    const std::function<std::string(const std::string&)>& addition);

/// How the names of OutputFiles' temporary files begin.
inline constexpr std::string_view kStagedPrefix = ".quantc-";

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
