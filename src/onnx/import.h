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
  /// To end a complaint about sizes that depend on the data: where to cut ahead of them.
  std::string cut_advice = {};
  bool is_cut = false;  ///< Its outputs are not the file's.
};

/// Reads an ONNX file into a checked, typed graph. Whatever we could not run right is refused
/// here, so later stages may trust the graph. It ends at the tensors `outputs`, if there are any.
ImportedModel import_onnx(const std::filesystem::path& path, const Strings& outputs = {});

/// The same for the `bytes` that are, or will be, at `path`.
ImportedModel import_onnx(std::string bytes, const std::filesystem::path& path,
                          const Strings& outputs = {});

}  // namespace quantc::onnx_io
