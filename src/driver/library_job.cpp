#include "driver/library_job.h"

#include "codegen/emit.h"
#include "support/stopwatch.h"

namespace quantc {

LibraryJob::LibraryJob(fs::path library, const std::string& name, const ToolchainOptions& toolchain,
                       std::vector<fs::path> other_files)
    : library_(std::move(library)), header_(library_.parent_path() / (name + ".h")) {
  check_prefix(name);
  if (!is_library(library_))
    fail_usage("{}: the library's name must end in .so", library_.string());
  check_output_path(library_, other_files);
  other_files.push_back(library_);
  check_output_path(header_, other_files);
  if (fs::exists(header_) && !read_file(header_).starts_with(kGeneratedMark)) {
    fail_usage(
        "{}: the library's header would replace this file, which quantc did not write; choose "
        "another --name or folder",
        header_.string());
  }
  settings_ = {find_target(toolchain.target), Toolchain::find(toolchain.cxx), name};
  settings_.toolchain.check_supports(settings_.target);
  other_files.push_back(header_);
  if (toolchain.tune && !toolchain.tuning_log.empty())
    check_output_path(toolchain.tuning_log, other_files);
  tuner_ = Tuner(toolchain, settings_.target);
}

CompileResult LibraryJob::build(const RealizedGraph& realized, const std::string& preprocess,
                                OutputFiles& files) const {
  const Stopwatch clock;
  LibrarySettings settings = tuner_.tuned(realized.graph, settings_);
  settings.exact = realized.coverage.exact();
  settings.preprocess = preprocess;
  const BuiltLibrary built = build_library(realized.graph, settings);
  files.add(library_, built.binary, /*executable=*/true);
  files.add(header_, built.header);
  return {library_,
          header_,
          built.binary.size(),
          settings.target.name,
          tensor_infos(signature_of(realized.graph.inputs())),
          tensor_infos(signature_of(realized.graph.outputs())),
          realized.coverage,
          clock.seconds()};
}

}  // namespace quantc
