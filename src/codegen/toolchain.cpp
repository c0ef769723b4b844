#include "codegen/toolchain.h"

#include <cstdlib>

#include "support/error.h"
#include "support/log.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace quantc {
namespace {

constexpr const char* kAdvice =
    "install one (on Debian or Ubuntu: apt install g++), or name it with --cxx";

std::string requested_compiler(const std::string& cxx) {
  const char* from_environment = std::getenv("CXX");
  return std::string(trim(cxx.empty() && from_environment != nullptr ? from_environment : cxx));
}

/// Empty if the program is not there.
std::vector<std::string> find_command(const std::string& requested) {
  if (requested.empty()) {
    for (const char* name : {"g++", "clang++", "c++"}) {
      if (const auto path = find_program(name)) return {path->string()};
    }
    return {};
  }
  if (const auto path = find_program(requested)) return {path->string()};
  std::vector<std::string> words = split(requested, ' ');
  std::erase(words, "");
  const auto path = find_program(words[0]);
  if (!path) return {};
  words[0] = path->string();
  return words;
}

}  // namespace

bool Toolchain::is_available(const std::string& cxx) {
  return !cxx.empty() || !find_command(requested_compiler(cxx)).empty();
}

Toolchain Toolchain::find(const std::string& cxx) {
  const std::string requested = requested_compiler(cxx);
  Toolchain toolchain;
  toolchain.command_ = find_command(requested);
  if (toolchain.command_.empty()) {
    if (requested.empty()) fail_system("no C++ compiler was found; {}", kAdvice);
    fail_system("the C++ compiler {}, from {}, was not found; {}", quote(requested),
                cxx.empty() ? "CXX" : "--cxx", kAdvice);
  }
  const auto ask = [&](const char* question) {
    std::vector<std::string> command = toolchain.command_;
    command.emplace_back(question);
    const ProcessResult answer = run_process(command);
    if (answer.status != 0 || answer.output.empty())
      fail_system("{} does not answer as g++ or clang++ would; {}",
                  quote(join(toolchain.command_, " ")), kAdvice);
    return std::string(trim(answer.output));
  };
  toolchain.machine_ = ask("-dumpmachine");
  toolchain.identity_ =
      join(toolchain.command_, " ") + '\n' + toolchain.machine_ + '\n' + ask("--version");
  return toolchain;
}

void Toolchain::check_supports(const Target& target) const {
  if (machine_.starts_with(target.machine)) return;
  fail_system("{} builds for {}, but --target {} needs a compiler for {}; name one with --cxx",
              command_[0], printable(machine_), target.name, target.machine);
}

void Toolchain::run(const std::vector<std::string>& arguments,
                    const std::filesystem::path& folder) const {
  constexpr size_t kMostOutput = 4000;
  std::vector<std::string> command = command_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  log_debug("{}", join(command, " "));
  const ProcessResult result = run_process(command, folder);
  if (result.status == 0) return;
  fail_system(
      "the compiler {} failed with status {}; it must be g++ 11, clang++ 14 or newer. It said:\n{}",
      command_[0], result.status, trim(result.errors.substr(0, kMostOutput)));
}

}  // namespace quantc
