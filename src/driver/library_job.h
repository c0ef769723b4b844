#pragma once

#include "driver/realization.h"
#include "driver/settings.h"
#include "library/build.h"
#include "library/tuner.h"
#include "quantc/compile.h"
#include "support/files.h"

namespace quantc::driver {

/// A library to write, for `compile` and for `quantize --lib`.
class LibraryJob {
 public:
  /// Checks the names and finds the compiler, so that a mistake shows before any work is spent.
  /// `other_files` are the command's other inputs and outputs. The model is not read from
  /// `options`.
  LibraryJob(const CompileOptions& options, TakenFiles other_files);

  /// Adds the library, its header and the runner to `files`. `inputs` feeds the runner's data.
  CompileResult build(RealizedGraph realized, std::string preprocess, ModelInputs inputs,
                      std::string model_sha256, OutputFiles& files) const;

 private:
  enum class Form { kNone, kShared, kStatic, kDll, kSources };
  static Form form_of(const CompileOptions& options);
  bool is_for_windows() const;
  void check_system() const;
  void add_library(library::LibraryBuilder& builder, const library::LibrarySources& sources,
                   CompileResult& result, OutputFiles& files) const;
  fs::path import_library() const {
    return form_ == Form::kDll ? fs::path(options_.output).replace_extension(".lib") : fs::path();
  }
  void check_outputs(TakenFiles taken) const;
  /// Another library in the header's folder that has this function of the same prefix.
  std::optional<fs::path> neighbour_with(const std::string& function) const;
  void check_neighbours(const std::string& header) const;
  void add_companions(const library::SourceFiles& companions, OutputFiles& files) const;
  bool has_runner() const { return !options_.runner.empty() || form_ == Form::kSources; }

  CompileOptions options_;
  Form form_;
  fs::path header_;
  std::optional<data::Dataset> runner_data_;
  library::LibrarySettings settings_;
  library::Tuner tuner_;
};

}  // namespace quantc::driver
