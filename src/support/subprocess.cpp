#include "support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc {
namespace {

bool is_executable(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const char* search_path = std::getenv("PATH");
  for (const std::string& folder : split(search_path != nullptr ? search_path : "", ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (!folder.empty() && is_executable(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

ProcessResult run_process(const std::vector<std::string>& arguments, const fs::path& directory) {
  // Files rather than pipes: nothing can block, however much the child writes to either.
  const TemporaryDirectory capture;
  const fs::path output = capture.path() / "stdout";
  const fs::path errors = capture.path() / "stderr";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  if (!directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());

  std::vector<std::string> storage = arguments;
  std::vector<char*> argv(storage.size() + 1);
  for (size_t i = 0; i < storage.size(); ++i) argv[i] = storage[i].data();
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, storage.at(0).c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail_system("cannot run {}: {}", arguments[0], std::generic_category().message(error));
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_system("lost track of {}", arguments[0]);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(output),
          read_file(errors)};
}

}  // namespace quantc
