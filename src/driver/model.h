#pragma once

#include <filesystem>

#include "driver/inputs.h"
#include "onnx/import.h"
#include "passes/pipeline.h"

namespace quantc::driver {

/// An ONNX model on its way through the compiler.
struct Model {
  std::filesystem::path path;
  Graph graph;  ///< Fixed dimensions are changed as the user asked; open ones stay open.
  Fingerprint fingerprint;
  ModelInputs inputs;
  std::vector<std::filesystem::path> files = {};  ///< With those of its external data.
  std::string cut_advice = {};                    ///< As the importer gave it.
  bool is_cut = false;

  /// Ahead of any pass, since passes build on the dimensions that they see.
  static Model from(onnx_io::ImportedModel imported, std::filesystem::path path,
                    const InputOptions& options);
  /// Imports the file, runs the float passes, and applies --boxes.
  static Model load(const std::filesystem::path& path, const InputOptions& options);

  /// `after_each` gets the name of the pass.
  void run_passes(const std::function<void(std::string_view)>& after_each = {});
  /// Stores the task in the graph, unless it is in doubt, and appends its head if `options` say so.
  void apply_task(const InputOptions& options);
  Graph bind(const std::vector<Shape>& shapes) const;
  /// The usual shapes. What is still open gets an extent that the model accepts.
  std::vector<Shape> usual_shapes() const;
  /// With each stack of tensors taken apart.
  data::Dataset samples_in(data::Dataset data) const;
};

inline constexpr const char* kSettingsKey = "quantc.settings";
/// Empty if there is none.
std::string metadata_of(const Graph& graph, const char* key);
/// How `quantize` made the model, as JSON; empty for any other.
std::string stored_settings(const Graph& graph);

/// Whether MODEL names a compiled library rather than an ONNX file.
bool is_library(const std::filesystem::path& path);

}  // namespace quantc::driver
