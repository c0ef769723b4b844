#pragma once

#include "library/build.h"
#include "support/subprocess.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {

/// Builds and starts a graph's runner on the CUDA emulator.
class EmulatorRunner : public InFolder {
 protected:
  void build_runner(const Graph& graph, bool exact, const std::string& cxx = "") const {
    const library::LibrarySettings settings{
        .target = emulated_cuda(87), .toolchain = library::Toolchain::find(cxx), .exact = exact};
    const library::LibrarySources sources(graph, settings);
    OutputFiles files;
    files.add(at("runner"),
              library::LibraryBuilder(sources, settings).runner({sweep_checks(graph).front()}),
              true);
    files.commit();
  }

  /// `fault` is as QUANTC_EMULATOR_FAULT takes it.
  ProcessResult run_runner(const std::vector<std::string>& flags = {"--runs", "0"},
                           const std::string& fault = "") const {
    std::vector<std::string> command{"env", "QUANTC_EMULATOR_FAULT=" + fault, at("runner")};
    command.insert(command.end(), flags.begin(), flags.end());
    return run_process(command);
  }
};

}  // namespace quantc::testing
