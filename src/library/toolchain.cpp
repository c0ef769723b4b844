#include "library/toolchain.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

#include "codegen/emit/emit.h"
#include "library/nvcc.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace quantc::library {
namespace {

constexpr size_t kMostOutput = 4000;

std::string triple_of(const std::string& machine) { return machine + "-linux-gnu"; }

std::string machine_here() {
  utsname system{};
  ::uname(&system);
  return system.machine;
}

bool is_foreign(const std::string& machine) {
  return !machine.empty() && machine != machine_here();
}

constexpr const char* kZigAdvice = "pip install 'quantc[compiler]', or put Zig on PATH";

std::string advice_for(const std::string& machine) {
  std::string package = is_foreign(machine) ? "g++-" + triple_of(machine) : "g++";
  std::ranges::replace(package, '_', '-');
  return fmt::format(
      "install one (on Debian or Ubuntu: apt install {}; anywhere: {}), or name it with --cxx",
      package, kZigAdvice);
}

std::string requested_compiler(const std::string& cxx) {
  const char* from_environment = std::getenv("CXX");
  return std::string(trim(cxx.empty() && from_environment != nullptr ? from_environment : cxx));
}

/// Empty if the program is not there.
std::vector<std::string> find_command(const std::string& requested) {
  if (const auto path = find_program(requested)) return {path->string()};
  std::vector<std::string> words = split(requested, ' ');
  std::erase(words, "");
  const auto path = find_program(words[0]);
  if (!path) return {};
  words[0] = path->string();
  return words;
}

std::vector<std::vector<std::string>> usual_commands(const std::string& machine) {
  std::vector<std::string> names{"g++", "clang++", "c++"};
  if (is_foreign(machine)) names.insert(names.begin(), triple_of(machine) + "-g++");
  std::vector<std::vector<std::string>> commands;
  for (const std::string& name : names) {
    if (const auto path = find_program(name)) commands.push_back({path->string()});
  }
  if (const Zig::Words zig = Zig::find(); !zig.empty()) commands.push_back(zig);
  return commands;
}

std::vector<std::vector<std::string>> commands_to_try(const std::string& cxx,
                                                      const std::string& machine) {
  auto commands = cxx.empty() ? usual_commands(machine) : std::vector<std::vector<std::string>>();
  if (const std::string requested = requested_compiler(cxx); !requested.empty()) {
    commands.insert(commands.begin(), find_command(requested));
    if (commands.front().empty()) {
      fail_system("the C++ compiler {}, from {}, was not found; {}", quote(requested),
                  cxx.empty() ? "CXX" : "--cxx", advice_for(machine));
    }
  }
  return commands;
}

void run_tool(const std::vector<std::string>& command, const fs::path& folder) {
  const ProcessResult result = run_process(command, folder);
  if (result.status != 0)
    fail_system("{} failed: {}", command[0], trim(result.errors.substr(0, kMostOutput)));
}

std::string advice_for_nvcc(const std::string& errors, const std::string& triple) {
  if (errors.find("cudnn.h") != std::string::npos || errors.find("-lcudnn") != std::string::npos)
    return "float convolutions need cuDNN; install it, or quantize every layer";
  if (!triple.starts_with(target::find_target("host").machine)) {
    return fmt::format(
        "the CUDA Toolkit needs its libraries for {}; install those, or build -o DIR/ on the board",
        triple);
  }
  return "check that this CUDA Toolkit supports the C++ compiler, or name another with --cxx";
}

}  // namespace

Toolchain::Toolchain(std::vector<std::string> command, const std::string& machine,
                     const fs::path& sysroot)
    : command_(std::move(command)) {
  if (!sysroot.empty()) command_.push_back("--sysroot=" + fs::canonical(sysroot).string());
  const std::string version = ask("--version");
  triple_ = ask("-dumpmachine");
  const bool names_target = std::ranges::any_of(command_, [](const std::string& word) {
    return word.starts_with("--target") || word == "-target";
  });
  if (!triple_.starts_with(machine) && !names_target &&
      version.find("clang") != std::string::npos) {
    command_.push_back("--target=" + triple_of(machine));
    triple_ = ask("-dumpmachine");
  }
  identity_ = join(command_, " ") + '\n' + triple_ + '\n' + version;
}

std::string Toolchain::ask(const std::string& question) const {
  std::vector<std::string> command = command_;
  command.push_back(question);
  const ProcessResult answer = run_process(command);
  if (answer.status != 0 || answer.output.empty())
    fail_system("{} does not answer as g++ or clang++ would; {}", quote(join(command_, " ")),
                advice_for(""));
  return std::string(trim(answer.output));
}

std::optional<std::string> Toolchain::obstacle(const std::string& machine) const {
  if (!triple_.starts_with(machine)) {
    return fmt::format("it builds for {}{}", printable(triple_),
                       triple_.starts_with("arm") ? ", and 32-bit ARM is not supported" : "");
  }
  constexpr int kOldestGcc = 11;
  constexpr int kOldestClang = 14;
  if (const std::string version = ask("-dumpversion");
      std::atoi(version.c_str()) <
      (identity_.find("clang") != std::string::npos ? kOldestClang : kOldestGcc))
    return fmt::format("its version {} is older than g++ {} and clang++ {}", printable(version),
                       kOldestGcc, kOldestClang);
  // A compiler repeats the name of a file that it cannot find.
  if (is_foreign(machine) && ask("-print-file-name=crt1.o") == "crt1.o")
    return "it finds no C library for that machine";
  return std::nullopt;
}

bool Toolchain::uses(const fs::path& sysroot) const {
  return sysroot.empty() || fs::weakly_canonical(ask("-print-file-name=crt1.o"))
                                .string()
                                .starts_with(fs::canonical(sysroot).string());
}

bool Toolchain::is_available(const std::string& cxx) {
  const std::string requested = requested_compiler(cxx);
  return !cxx.empty() ||
         !(requested.empty() ? usual_commands("").empty() : find_command(requested).empty());
}

Toolchain Toolchain::find(const std::string& cxx, const std::string& machine,
                          const fs::path& sysroot) {
  if (!sysroot.empty() && !fs::is_directory(sysroot))
    fail_usage("--sysroot {}: there is no such folder", sysroot.string());
  const std::string built_for = machine.empty() ? machine_here() : machine;
  std::optional<Toolchain> ignores_sysroot;
  for (std::vector<std::string>& command : commands_to_try(cxx, machine)) {
    if (Zig::is_started_by(command)) {
      if (ignores_sysroot) break;
      if (!sysroot.empty()) log_warning("Zig brings its own C library, and ignores --sysroot");
      return {Zig(command, built_for, false), false};
    }
    Toolchain toolchain(std::move(command), machine, sysroot);
    const std::optional<std::string> obstacle = toolchain.obstacle(machine);
    if (obstacle && !cxx.empty()) {
      fail_system("--cxx {} cannot build for {}: {}; {}", quote(cxx), triple_of(built_for),
                  *obstacle, advice_for(machine));
    }
    if (obstacle) {
      log_debug("{} does not suit: {}", toolchain.command_[0], *obstacle);
      continue;
    }
    if (toolchain.uses(sysroot)) return toolchain;
    if (!ignores_sysroot) ignores_sysroot = std::move(toolchain);
  }
  if (!ignores_sysroot) {
    fail_system("no C++ compiler{} was found that is g++ 11, clang++ 14 or newer; {}",
                is_foreign(machine) ? " for " + triple_of(machine) : "", advice_for(machine));
  }
  log_warning(
      "{} takes its C library from outside --sysroot {}; check that the folder has the board's "
      "libc6-dev, and use clang++ or a g++ made for sysroots",
      ignores_sysroot->command_[0], sysroot.string());
  return *ignores_sysroot;
}

Toolchain Toolchain::for_target(const target::Target& target, const std::string& cxx,
                                const fs::path& sysroot) {
  Toolchain toolchain = find(cxx, target.machine, sysroot);
  const std::vector<int> architectures =
      codegen::backend_for(target)->build_rules().cuda_architectures;
  if (architectures.empty()) return toolchain;
  if (toolchain.zig_)
    fail_system("nvcc cannot work with Zig; install g++, or name a g++ or clang++ with --cxx");
  const Nvcc nvcc(architectures, toolchain.command_);
  toolchain.nvcc_ = nvcc.command();
  toolchain.identity_ += join(nvcc.command(), " ") + nvcc.version();
  return toolchain;
}

Toolchain Toolchain::for_windows(const std::string& cxx) {
  const std::string requested = requested_compiler(cxx);
  Zig::Words command = requested.empty() ? Zig::Words() : find_command(requested);
  if (!Zig::is_started_by(command)) command = cxx.empty() ? Zig::find() : Zig::Words();
  if (command.empty()) {
    fail_system("--os windows needs Zig as the compiler{}; {}",
                cxx.empty() ? "" : ", and --cxx names none", kZigAdvice);
  }
  return {Zig(command, "x86_64", true), true};
}

std::vector<std::string> Toolchain::library_link_flags() const {
  if (is_for_windows_) return {"-shared", codegen::kWindowsExportsFile};
  std::vector<std::string> flags = program_link_flags(false);
  // The last leaves out the C++ runtime, which g++ adds.
  flags.insert(flags.end(),
               {"-shared", fmt::format("-Wl,--version-script={}", codegen::kExportsFile),
                "-Wl,--as-needed"});
  return flags;
}

std::vector<std::string> Toolchain::program_link_flags(bool wants_static) const {
  if (is_for_windows_) return {"-mconsole"};
  std::vector<std::string> flags{"-pthread", "-Wl,-z,noexecstack"};
  // Zig has no static glibc. Before 2.34, a static link leaves out what libstdc++ refers to only
  // weakly.
  if (wants_static && !zig_)
    flags.insert(flags.end(),
                 {"-static", "-Wl,--whole-archive", "-lpthread", "-Wl,--no-whole-archive"});
  return flags;
}

void Toolchain::run(const std::vector<std::string>& arguments, const fs::path& folder) const {
  std::vector<std::string> command = nvcc_.empty() ? command_ : nvcc_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  if (zig_) command = zig_->compiling(arguments);
  log_debug("{}", join(command, " "));
  const ProcessResult result =
      run_process(command, folder, zig_ ? Zig::variables_for(folder) : Variables());
  if (result.status == 0) return;
  fail_system("the compiler {} failed with status {}; {}. It said:\n{}", command[0], result.status,
              nvcc_.empty() ? "it must be g++ 11, clang++ 14, Zig 0.17 or newer"
                            : advice_for_nvcc(result.errors, triple_),
              trim(result.errors.substr(0, kMostOutput)));
}

void Toolchain::archive(const std::string& library, const std::vector<std::string>& objects,
                        const fs::path& folder) const {
  const auto archiver = zig_ ? std::nullopt : find_program(ask("-print-prog-name=ar"));
  if (!zig_ && !archiver)
    fail_system("{} has no `ar` to make a static library with; install binutils", command_[0]);
  std::vector<std::string> command = zig_ ? zig_->tool("ar") : Zig::Words{archiver.value()};
  command.insert(command.end(), {"rcsD", library});  // D: no dates
  command.insert(command.end(), objects.begin(), objects.end());
  run_tool(command, folder);
}

void Toolchain::import_library(const std::string& library, const std::string& dll,
                               const fs::path& folder) const {
  std::vector<std::string> command = zig_.value().tool("dlltool");
  command.insert(command.end(), {"-m", "i386:x86-64", "-d", codegen::kWindowsExportsFile, "-D", dll,
                                 "-l", library});
  run_tool(command, folder);
}

}  // namespace quantc::library
