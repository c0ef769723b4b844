#include "support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <random>
#include <system_error>

#include "support/error.h"
#include "support/leftovers.h"
#include "support/text.h"

namespace quantc::inline support {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return ::fsync(descriptor) == 0;
}

/// A rename would replace a symbolic link itself; the user means the file behind it.
fs::path behind_links(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : resolved;
}

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::string read_file(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) fail_input("{}: is a folder, not a file", path.string());
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_input("{}: cannot open it: {}; check the path", path.string(), last_error());
  const auto size = fs::file_size(path, error);
  if (error) fail_input("{}: is not a regular file", path.string());
  std::string bytes(size, '\0');
  if (std::fread(bytes.data(), 1, size, file.get()) != size) {
    fail_input("{}: cannot read it: {}", path.string(), last_error());
  }
  return bytes;
}

std::string read_file_part(const fs::path& path, size_t offset, size_t length) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_input("{}: cannot open it: {}; check the path", path.string(), last_error());
  std::string bytes(length, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return bytes;
}

void refuse_lfs_pointer(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    fail_input("it is a Git LFS pointer, not the file itself; run `git lfs pull`");
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

void TakenFiles::add(const fs::path& path) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) == 0) {
    existing_.emplace(facts.st_dev, facts.st_ino);
  } else if (!path.empty()) {
    planned_.insert(behind_links(path));
  }
}

void TakenFiles::add_all(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) add(path);
}

bool TakenFiles::holds(const fs::path& path) const {
  const fs::path resolved = behind_links(path);
  struct stat facts {};
  return planned_.contains(resolved) || (::stat(resolved.c_str(), &facts) == 0 &&
                                         existing_.contains({facts.st_dev, facts.st_ino}));
}

void check_output_path(const fs::path& path, const TakenFiles& taken) {
  const fs::path destination = behind_links(path);
  std::error_code error;
  if (!path.has_filename() ||
      (fs::exists(destination, error) && !fs::is_regular_file(destination, error))) {
    fail_usage("{}: the output must be a regular file; give a file name", path.string());
  }
  if (taken.holds(path)) {
    fail_usage("{}: the output would replace another file of this command; choose another name",
               path.string());
  }
  fs::path folder = destination.parent_path();
  while (!fs::exists(folder, error) && folder.has_relative_path()) folder = folder.parent_path();
  if (!fs::is_directory(folder, error) || ::access(folder.c_str(), W_OK) != 0) {
    fail_system("{}: cannot write in {}; choose another folder", path.string(), folder.string());
  }
}

OutputFiles::~OutputFiles() {
  Leftovers leftovers;
  for (const Staged& file : staged_) leftovers.remove(file.temporary);
}

void OutputFiles::add(const fs::path& path, std::string_view bytes, bool executable) {
  stage(path, bytes, executable ? 0777 : 0666);
}

void OutputFiles::add_private(const fs::path& path, std::string_view bytes) {
  stage(path, bytes, 0600);
}

void OutputFiles::stage(const fs::path& path, std::string_view bytes, unsigned mode) {
  check_output_path(path, inputs_);
  const fs::path destination = behind_links(path);
  std::error_code ignored;  // open() reports it
  fs::create_directories(destination.parent_path(), ignored);
  const fs::path temporary =
      destination.parent_path() /
      fmt::format("{}{}-{:08x}", kStagedPrefix, ::getpid(), std::random_device()());
  int descriptor = -1;
  {
    Leftovers leftovers;
    descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) fail_system("{}: cannot write it: {}", path.string(), last_error());
    leftovers.add(temporary);
  }
  staged_.push_back({temporary, destination});
  const std::string problem = write_all(descriptor, bytes) ? "" : last_error();
  ::close(descriptor);
  if (!problem.empty()) fail_system("{}: cannot write it: {}", path.string(), problem);
}

void OutputFiles::remove_stale(const fs::path& path) {
  if (!fs::is_symlink(path) && !inputs_.holds(path)) stale_.insert(behind_links(path));
}

void OutputFiles::commit() {
  Leftovers leftovers;  // an interrupt waits until all are in place
  for (const Staged& file : staged_) {
    if (::rename(file.temporary.c_str(), file.destination.c_str()) != 0) {
      fail_system("{}: cannot replace it: {}", file.destination.string(), last_error());
    }
    leftovers.remove(file.temporary);
    stale_.erase(file.destination);
  }
  staged_.clear();
  for (const fs::path& path : std::exchange(stale_, {})) {
    if (::unlink(path.c_str()) != 0)
      fail_system("{}: cannot remove it: {}", path.string(), last_error());
    ::rmdir(path.parent_path().c_str());
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFiles files;
  files.add(path, bytes);
  files.commit();
}

FileLock::FileLock(const fs::path& path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_system("{}: cannot open it: {}", path.string(), last_error());
  while (::flock(descriptor_, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    const std::string problem = last_error();
    ::close(descriptor_);
    fail_system("{}: cannot lock it: {}", path.string(), problem);
  }
}

FileLock::~FileLock() { ::close(descriptor_); }

void append_to_file(const fs::path& path,
                    const std::function<std::string(const std::string&)>& addition) {
  std::error_code ignored;  // open() reports it
  fs::create_directories(behind_links(path).parent_path(), ignored);
  const FileLock lock(path, O_WRONLY | O_CREAT | O_APPEND);
  const std::string before = read_file(path);
  if (write_all(lock.descriptor(), addition(before))) return;
  const std::string problem = last_error();
  fs::resize_file(path, before.size(), ignored);
  fail_system("{}: cannot write it: {}", path.string(), problem);
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  Leftovers leftovers;
  std::string pattern = fs::absolute(parent / "quantc-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) {
    fail_system("{}: cannot make a temporary folder there: {}", parent.string(), last_error());
  }
  path_ = pattern;
  leftovers.add(path_);
}

TemporaryDirectory::~TemporaryDirectory() { Leftovers().remove(path_); }

}  // namespace quantc::inline support
