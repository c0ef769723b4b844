#pragma once

#include <string>
#include <vector>

namespace quantc::testing {

/// One function of what `cuobjdump --dump-sass` prints.
struct GpuFunction {
  struct Instruction {
    int address;
    std::string text;
  };

  std::string name;  ///< Mangled.
  std::vector<Instruction> instructions = {};

  static std::vector<GpuFunction> all_in(const std::string& listing);

  /// The share of IMMA among the instructions of the innermost loop that has one, or 0. What a
  /// branch may skip counts only if it multiplies or copies, since the rest prepares a new tap.
  double share_of_products() const;
};

}  // namespace quantc::testing
