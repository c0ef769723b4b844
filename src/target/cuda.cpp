#include <map>
#include <set>

#include "support/error.h"
#include "support/text.h"
#include "target/devices.h"
#include "target/target.h"

namespace quantc::target {
namespace {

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

}  // namespace

Target cuda_target() {
  return {.name = "cuda",
          .runs_here = has_gpu,
          .check = "true",
          .check_header = "common/base.h",
          .gpu = GpuChoice()};
}

int GpuChoice::typical_cores() const {
  constexpr int kOfA100 = 108;
  const std::map<int, int> known{{62, 2},  {72, 8},  {75, 40},  {86, 72},
                                 {87, 16}, {89, 58}, {90, 132}, {110, 20}};
  const auto found = architectures.empty() ? known.end() : known.find(architectures.back());
  return found != known.end() ? found->second : kOfA100;
}

Target target_for(std::string_view name, const std::string& cuda_arch, int device) {
  Target target = find_target(name);
  if (target.gpu) {
    target.gpu = {parse_architectures(cuda_arch), device};
  } else if (!cuda_arch.empty() || device != 0) {
    fail_usage("{} is for a GPU; add --target cuda",
               cuda_arch.empty() ? "--device" : "--cuda-arch");
  }
  return target;
}

}  // namespace quantc::target
