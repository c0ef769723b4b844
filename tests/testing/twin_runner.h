#pragma once

#include "codegen/build_library.h"
#include "support/subprocess.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {

/// Builds and starts a graph's runner on the CUDA twin.
class TwinRunner : public InFolder {
 protected:
  void build_runner(const Graph& graph, bool exact, const std::string& cxx = "") const {
    const LibrarySettings settings{
        .target = cuda_twin_for(87), .toolchain = Toolchain::find(cxx), .exact = exact};
    const LibrarySources sources(graph, settings);
    OutputFiles files;
    files.add(at("runner"), LibraryBuilder(sources, settings).runner({sweep_checks(graph).front()}),
              true);
    files.commit();
  }

  /// `fault` is as QUANTC_TWIN_FAULT takes it.
  ProcessResult run_runner(const std::vector<std::string>& flags = {"--runs", "0"},
                           const std::string& fault = "") const {
    std::vector<std::string> command{"env", "QUANTC_TWIN_FAULT=" + fault, at("runner")};
    command.insert(command.end(), flags.begin(), flags.end());
    return run_process(command);
  }
};

}  // namespace quantc::testing
