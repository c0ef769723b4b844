#pragma once

#include "codegen/library_sources.h"

namespace quantc {

inline constexpr const char* kProjectFile = "CMakeLists.txt";

/// A CMake project that builds the libraries and the runner without quantc.
SourceFiles source_project(const LibrarySources& sources, const std::vector<Check>& checks);

}  // namespace quantc
