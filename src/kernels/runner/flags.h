#pragma once

#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/system/system.h"

namespace QUANTC_KERNELS::runner {

inline constexpr const char* kHelp =
    R"(Checks a model compiled by quantc against the reference engine's outputs, and times it.

  --runs N      Timed runs (default: 20); 0 only checks
  --threads N   Threads (default: all the cores that this process may use)
  --device N    The GPU, for a CUDA model (default: 0)
  --profile     Time each layer too
  --json        Print one JSON object

Exit status: 0 passed; 1 the model cannot start; 2 wrong usage; 4 the results differ.
)";

struct Flags {
  int runs = 20;
  int threads = 0;
  int device = 0;
  bool profile = false;
  bool json = false;
  bool help = false;
};

inline int parse_count(std::string_view flag, std::string_view text, int most) {
  int count = -1;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), count);
  if (result.ptr == text.data() + text.size() && count >= 0 && count <= most) return count;
  throw std::invalid_argument(std::string(flag) + " takes a number from 0 to " +
                              std::to_string(most));
}

/// The first word is the program's name. Wrong usage throws std::invalid_argument.
inline Flags parse_flags(const std::vector<std::string_view>& words) {
  constexpr int kMostRuns = 1'000'000;
  Flags flags;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view name = word.substr(0, word.find('='));
    const auto value = [&] {
      if (name != word) return word.substr(name.size() + 1);
      return ++i < words.size() ? words[i] : std::string_view();
    };
    if (name == "--runs") {
      flags.runs = parse_count(name, value(), kMostRuns);
    } else if (name == "--threads") {
      flags.threads = parse_count(name, value(), kMostThreads);
    } else if (name == "--device") {
      flags.device = parse_count(name, value(), kMostThreads);
    } else if (word == "--profile") {
      flags.profile = true;
    } else if (word == "--json") {
      flags.json = true;
    } else if (word == "--help" || word == "-h") {
      flags.help = true;
    } else {
      throw std::invalid_argument("there is no option " + std::string(word) + "; see --help");
    }
  }
  if (flags.profile && flags.runs == 0)
    throw std::invalid_argument("--profile needs --runs of at least 1");
  return flags;
}

}  // namespace QUANTC_KERNELS::runner
