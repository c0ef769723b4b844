#pragma once

#include <string>

#include "codegen/choices.h"
#include "codegen/description.h"
#include "codegen/target.h"
#include "codegen/toolchain.h"
#include "ir/graph.h"

namespace quantc {

struct LibrarySettings {
  Target target;
  Toolchain toolchain;
  std::string prefix = "model";
  bool exact = false;
  std::string preprocess = {};                  ///< JSON, or empty.
  std::map<std::string, Choices> choices = {};  ///< By the name of the target, or of its variant.
  bool use_cache = true;
};

struct BuiltLibrary {
  std::string binary;  ///< A shared library.
  std::string header;
};

/// Refuses a --name that cannot start C identifiers.
void check_prefix(const std::string& prefix);

/// Generates and compiles the library for a realized graph of known shapes, or finds it in the
/// cache.
BuiltLibrary build_library(const Graph& graph, const LibrarySettings& settings);

}  // namespace quantc
