#pragma once

#include "library/build.h"
#include "library/tuning_log.h"

namespace quantc::library {

/// What --tune and --tuning-log ask for.
class Tuner {
 public:
  Tuner() = default;
  /// Reads the log and checks the options, so that a mistake shows before any work is spent.
  Tuner(const target::Target& target, bool times_layers, std::filesystem::path log_path);

  /// `settings` with the log's kernels. --tune first times the layers that the log lacks, and adds
  /// them to it.
  LibrarySettings tuned(const Graph& graph, LibrarySettings settings) const;

 private:
  TuningLog read_log() const;

  bool times_layers_ = false;
  std::filesystem::path log_path_;
};

/// The most candidates that any layer has that is not `known`.
size_t count_trials(const Graph& graph, const target::Target& target,
                    const TuningLog::Winners& known);

}  // namespace quantc::library
