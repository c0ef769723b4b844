#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quantc::testing {

/// A parser of ours, with files that it accepts.
struct FuzzTarget {
  std::string_view name;
  /// May throw an Error that blames the input. Anything else is a fault.
  void (*parse)(const std::string& bytes);
  std::vector<std::string> (*seeds)();
};

std::span<const FuzzTarget> fuzz_targets();

/// Returns whether the target accepted the bytes.
bool accepts(const FuzzTarget& target, const std::string& bytes);

}  // namespace quantc::testing
