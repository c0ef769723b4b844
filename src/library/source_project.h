#pragma once

#include "library/sources.h"

namespace quantc::library {

inline constexpr const char* kProjectFile = "CMakeLists.txt";

/// A CMake project that builds the libraries and the runner without quantc.
SourceFiles source_project(const LibrarySources& sources, const std::vector<Check>& checks);

}  // namespace quantc::library
