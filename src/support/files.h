#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace quantc::inline support {

namespace fs = std::filesystem;

/// The whole file. Failing to read it is an input error that names it.
std::string read_file(const fs::path& path);

/// At most `length` bytes, from `offset` on.
std::string read_file_part(const fs::path& path, size_t offset, size_t length);

/// Git leaves such a note in place of a large file that was not fetched.
void refuse_lfs_pointer(std::string_view bytes);

/// The extension in lower case, with its dot.
std::string extension_of(const fs::path& path);

/// The files that a command reads, or has another use for, by whatever name they are reached.
class TakenFiles {
 public:
  TakenFiles() = default;
  TakenFiles(std::initializer_list<fs::path> paths) { add_all(paths); }

  /// An empty path is passed over.
  void add(const fs::path& path);
  void add_all(const std::vector<fs::path>& paths);
  bool holds(const fs::path& path) const;

 private:
  std::set<std::pair<uint64_t, uint64_t>> existing_;  ///< Device and inode.
  std::set<fs::path> planned_;
};

/// Refuses, before any work is spent, an output that could not be written or is taken.
void check_output_path(const fs::path& path, const TakenFiles& taken = {});

/// Files that appear whole or not at all. Each is written under a temporary name beside its
/// destination, and commit() renames them once all are on disk.
class OutputFiles {
 public:
  /// `inputs` are neither replaced nor removed.
  explicit OutputFiles(TakenFiles inputs = {}) : inputs_(std::move(inputs)) {}
  ~OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  void add(const fs::path& path, std::string_view bytes, bool executable = false);
  /// For its owner's eyes only.
  void add_private(const fs::path& path, std::string_view bytes);
  /// What an earlier run wrote goes on commit(), unless it was added again. So does its folder, if
  /// that is then empty.
  void remove_stale(const fs::path& path);
  void commit();

 private:
  void stage(const fs::path& path, std::string_view bytes, unsigned mode);

  struct Staged {
    fs::path temporary;
    fs::path destination;
  };
  TakenFiles inputs_;
  std::vector<Staged> staged_;
  std::set<fs::path> stale_;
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

}  // namespace quantc::inline support
