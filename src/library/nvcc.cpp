#include "library/nvcc.h"

#include <algorithm>
#include <cstdlib>

#include "support/error.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace quantc::library {
namespace {

std::string find_nvcc() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (const std::string named = variable("CUDACXX"); !named.empty()) {
    if (const auto path = find_program(named)) return path->string();
    fail_system("the CUDA compiler {}, from CUDACXX, was not found", quote(named));
  }
  if (const auto path = find_program("nvcc")) return path->string();
  for (const std::string& root :
       {variable("CUDA_HOME"), variable("CUDA_PATH"), std::string("/usr/local/cuda")}) {
    const auto path = root.empty() ? std::nullopt : find_program(root + "/bin/nvcc");
    if (path) return path->string();
  }
  fail_system(
      "--target cuda needs nvcc; install the CUDA Toolkit 12 or newer, or name it in CUDACXX. "
      "-o DIR/ writes sources without it");
}

std::string ask_nvcc(const std::string& nvcc, const std::string& question) {
  const ProcessResult answer = run_process({nvcc, question});
  if (answer.status != 0 || answer.output.empty())
    fail_system("{} does not answer as nvcc would; check CUDACXX", quote(nvcc));
  return answer.output;
}

void check_release(const std::string& nvcc, const std::string& version) {
  constexpr int kFirstWithCxx20 = 12;
  constexpr std::string_view kLabel = "release ";
  const size_t at = version.find(kLabel);
  const int major = at == std::string::npos ? 0 : std::atoi(&version[at + kLabel.size()]);
  if (major < kFirstWithCxx20)
    fail_system("{} is too old for C++20; install the CUDA Toolkit 12 or newer", quote(nvcc));
}

void check_architectures(const std::string& nvcc, const std::vector<int>& wanted) {
  std::vector<std::string> known;
  for (const std::string& line : split(ask_nvcc(nvcc, "--list-gpu-code"), '\n')) {
    if (line.starts_with("sm_")) known.emplace_back(trim(line.substr(3)));
  }
  for (const int architecture : wanted) {
    if (std::ranges::count(known, std::to_string(architecture)) > 0) continue;
    fail_usage("--cuda-arch {}: {} knows only {}; choose from those, or use another CUDA Toolkit",
               architecture, nvcc, join(known, ", "));
  }
}

}  // namespace

Nvcc::Nvcc(const std::vector<int>& architectures, const std::vector<std::string>& host)
    : command_{find_nvcc(), "--forward-unknown-to-host-compiler", "-Wno-deprecated-gpu-targets",
               "--threads=0"},
      version_(ask_nvcc(command_[0], "--version")) {
  check_release(command_[0], version_);
  check_architectures(command_[0], architectures);
  for (const int architecture : architectures)
    command_.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", architecture));
  command_.push_back(
      fmt::format("-gencode=arch=compute_{0},code=compute_{0}", architectures.back()));

  // nvcc takes one program, so a launcher such as ccache is left out.
  const auto flags =
      std::ranges::find_if(host, [](const std::string& word) { return word.starts_with('-'); });
  command_.push_back("-ccbin=" + *std::prev(flags));
  command_.insert(command_.end(), flags, host.end());
}

}  // namespace quantc::library
