#pragma once

#include "codegen/build_library.h"
#include "codegen/tuning/log.h"
#include "quantc/options.h"

namespace quantc {

/// What --tune and --tuning-log ask for.
class Tuner {
 public:
  Tuner() = default;
  /// Reads the log and checks the options, so that a mistake shows before any work is spent.
  Tuner(const ToolchainOptions& options, const Target& target);

  /// `settings` with the log's methods. --tune first times the layers that the log lacks, and adds
  /// them to it.
  LibrarySettings tuned(const Graph& graph, LibrarySettings settings) const;

 private:
  TuningLog read_log() const;

  bool times_layers_ = false;
  std::filesystem::path log_path_;
};

}  // namespace quantc
