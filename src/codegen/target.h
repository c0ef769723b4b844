#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/integer/tile.h"

namespace quantc {

/// An instruction set to generate code for.
struct Target {
  std::string name;  ///< As --target takes it.
  kernels::Tile tile;
  bool uses_winograd = false;
  std::string isa_type;  ///< Its instruction layer, and the header below src/kernels/ that has it.
  std::string isa_header;
  std::vector<std::string> flags;  ///< For the compiler, on the layers alone.
  std::string machine = {};        ///< What the compiler's target triple must start with.
  /// Whether a processor has the instructions: here, and as an expression for the library.
  bool (*runs_here)() = nullptr;
  std::string check;
  std::string check_header = {};

  /// The same kernels, tiles and packing on the plain C++ twin of the instruction layer.
  Target twin() const;
};

/// From the least to the most capable.
std::span<const Target> all_targets();

/// "host" is the most capable target that runs here. An unknown name is wrong usage.
const Target& find_target(std::string_view name);

// One folder each.
std::vector<Target> generic_targets();
std::vector<Target> x86_targets();

}  // namespace quantc
