#pragma once

#include <memory>

#include "driver/model.h"
#include "driver/settings.h"
#include "library/native_engine.h"
#include "library/tuner.h"
#include "tasks/task.h"

namespace quantc::driver {

/// A MODEL argument, ONNX or compiled, ready to run in the engine that the options choose. The
/// native one is compiled once, and reshaped; the others are built again if the shapes change.
class Runner {
 public:
  Runner(const std::filesystem::path& path, const InputOptions& input,
         const EngineOptions& options);
  /// Runs a copy of a float model that is already loaded.
  explicit Runner(const Model& model);

  /// Not for a compiled library.
  const Model& model() const { return model_.value(); }
  ModelInputs& inputs() { return model_ ? model_->inputs : library_inputs_.value(); }
  const std::filesystem::path& path() const { return path_; }
  const tasks::Ports& ports() const { return ports_; }
  /// The JSON that `quantize` stored, or empty.
  const std::string& settings() const { return stored_settings_; }
  const EngineInfo& engine() const { return info_; }

  /// All that the model was read from.
  std::vector<std::filesystem::path> files() const {
    return model_ ? model_->files : std::vector{path_};
  }
  /// As Model has it.
  data::Dataset samples_in(data::Dataset data) const;

  std::vector<Shape> usual_shapes() const;
  Tensors run(const Tensors& tensors);
  /// After a run with the same shapes. None unless the engine is native.
  std::optional<Profile> profile(const Tensors& tensors, int runs);

 private:
  void open_library(const InputOptions& input, const EngineOptions& options);
  void open_onnx(const InputOptions& input, const EngineOptions& options);
  void check_bounds(const std::vector<Shape>& shapes) const;
  std::unique_ptr<execute::Engine> build_engine(const Model& model,
                                                const std::vector<Shape>& shapes) const;

  std::filesystem::path path_;
  std::optional<Model> model_;
  std::optional<ModelInputs> library_inputs_;
  std::optional<library::LibrarySettings> settings_;  ///< For the native engine.
  library::Tuner tuner_;
  tasks::Ports ports_;
  std::string stored_settings_;
  EngineInfo info_;
  std::unique_ptr<execute::Engine> engine_;
  std::vector<Shape> shapes_;
};

}  // namespace quantc::driver
