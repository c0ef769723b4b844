#pragma once

#include "codegen/tuning/tuner.h"
#include "driver/model.h"
#include "quantc/compile.h"
#include "support/files.h"

namespace quantc {

/// A library to write, for `compile` and for `quantize --lib`.
class LibraryJob {
 public:
  /// Checks the names and finds the compiler, so that a mistake shows before any work is spent.
  /// `other_files` are the command's other inputs and outputs.
  LibraryJob(fs::path library, const std::string& name, const ToolchainOptions& toolchain,
             std::vector<fs::path> other_files);

  /// Adds the library and its header to `files`.
  CompileResult build(const RealizedGraph& realized, const std::string& preprocess,
                      OutputFiles& files) const;

 private:
  fs::path library_;
  fs::path header_;
  LibrarySettings settings_;
  Tuner tuner_;
};

}  // namespace quantc
