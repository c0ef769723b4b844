#include "codegen/cuda/targets.h"

#include <map>
#include <set>

#include "codegen/cuda/devices.h"
#include "support/error.h"
#include "support/text.h"

namespace quantc {

Target cuda_target() {
  return {.name = "cuda",
          .runs_here = has_gpu,
          .check = "true",
          .check_header = "common/base.h",
          .gpu = GpuChoice()};
}

std::vector<int> parse_architectures(const std::string& text) {
  constexpr int kFirstWithDp4a = 61;
  if (text.empty()) return {};
  std::set<int> numbers;
  for (const std::string& word : split(text, ',')) {
    std::string digits(trim(word));
    if (digits.starts_with("sm_")) digits.erase(0, 3);
    if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
    const std::optional<int> number = parse_number<int>(digits);
    if (!number || *number < kFirstWithDp4a) {
      fail_usage(
          "--cuda-arch cannot be {}; give a compute capability from {} on, such as 87 for a Jetson "
          "Orin, or several, as in 80,90",
          quote(word), kFirstWithDp4a);
    }
    numbers.insert(*number);
  }
  return {numbers.begin(), numbers.end()};
}

int typical_cores(const GpuChoice& gpu) {
  constexpr int kOfA100 = 108;
  const std::map<int, int> known{{62, 2},  {72, 8},  {75, 40},  {86, 72},
                                 {87, 16}, {89, 58}, {90, 132}, {110, 20}};
  const auto found = gpu.architectures.empty() ? known.end() : known.find(gpu.architectures.back());
  return found != known.end() ? found->second : kOfA100;
}

Target cuda_twin(const Target& cuda) {
  Target twin = cuda;
  GpuChoice& gpu = twin.gpu.value();
  if (gpu.architectures.empty()) gpu.architectures = {80};
  gpu.is_twin = true;
  twin.name = "cuda-twin";
  twin.runs_here = [] { return true; };
  return twin;
}

Target fitted_to_this_machine(Target target) {
  if (target.needs_nvcc()) {
    const GpuFacts facts = gpu_facts(target.gpu->device);
    if (target.gpu->architectures.empty()) target.gpu->architectures = {facts.architecture};
  } else if (!target.runs_here()) {
    fail_system("this processor cannot run --target {}; the best that it can is {}", target.name,
                find_target("host").name);
  }
  return target;
}

}  // namespace quantc
