#include "support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::inline support {
namespace {

bool is_executable(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

/// In the process group `group`, or in a new one for 0. It uses up `actions`, and returns an errno.
int spawn(std::vector<std::string> arguments, posix_spawn_file_actions_t& actions, pid_t group,
          pid_t& child, const Variables& variables = {}) {
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables)
    environment.push_back(fmt::format("{}={}", name, value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains({*entry, std::strcspn(*entry, "=")})) environment.emplace_back(*entry);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);
  const int error = posix_spawnp(&child, arguments.at(0).c_str(), &actions, &attributes,
                                 pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// Leads a process group, and ends all in it if quantc dies, even by SIGKILL: its input then
/// closes.
class Watchdog {
 public:
  Watchdog() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      fail_system("cannot make a pipe: {}", std::generic_category().message(errno));
    lifeline_ = ends[1];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
    const int error =
        spawn({"/bin/sh", "-c", "trap '' TERM; read -r _; kill 0; sleep 1; kill -9 0"}, actions, 0,
              leader_);
    ::close(ends[0]);
    if (error == 0) {
      // Under qemu, posix_spawn returns before the child has made its group.
      ::setpgid(leader_, leader_);
      return;
    }
    ::close(lifeline_);
    fail_system("cannot run /bin/sh: {}", std::generic_category().message(error));
  }
  ~Watchdog() {
    ::kill(leader_, SIGKILL);
    while (::waitpid(leader_, nullptr, 0) < 0 && errno == EINTR) {
    }
    ::close(lifeline_);
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  pid_t group() const { return leader_; }

 private:
  int lifeline_ = -1;
  pid_t leader_ = 0;
};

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

ProcessResult run_process(const std::vector<std::string>& arguments, const fs::path& directory,
                          const Variables& variables) {
  // Files rather than pipes: nothing can block, however much the child writes to either.
  const TemporaryDirectory capture;
  const Watchdog watchdog;
  const fs::path output = capture.path() / "stdout";
  const fs::path errors = capture.path() / "stderr";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  std::vector<std::string> command = arguments;
  // posix_spawn can change the folder only from glibc 2.29 on.
  if (!directory.empty())
    command.insert(command.begin(),
                   {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", fs::absolute(directory)});

  pid_t child = 0;
  const int error = spawn(command, actions, watchdog.group(), child, variables);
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

}  // namespace quantc::inline support
