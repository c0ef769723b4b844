#pragma once

#include <filesystem>
#include <string>

#include "ir/graph.h"
#include "support/hash.h"

namespace quantc::onnx_io {

inline constexpr int kOldestOpset = 7;
/// The newest whose changes the operators know of. Newer files load with a warning.
inline constexpr int kNewestOpset = 29;

struct ImportedModel {
  Graph graph;
  Fingerprint fingerprint;  ///< Of the file and its external data.
  std::vector<std::filesystem::path> external_files = {};
};

/// Reads an ONNX file into a checked, typed graph. Whatever we could not run right is refused
/// here, so later stages may trust the graph.
ImportedModel import_onnx(const std::filesystem::path& path);

/// The same for the `bytes` that are, or will be, at `path`.
ImportedModel import_onnx(std::string bytes, const std::filesystem::path& path);

}  // namespace quantc::onnx_io
