#include "driver/library_job.h"

#include "codegen/companions.h"
#include "codegen/elf.h"
#include "codegen/emit.h"
#include "codegen/source_project.h"
#include "driver/image_input.h"
#include "driver/runner_checks.h"
#include "support/choice.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc {
namespace {

bool is_someone_elses(const fs::path& path, std::string_view mark) {
  return fs::exists(path) && (!fs::is_regular_file(path) || !read_file(path).starts_with(mark));
}

/// We write only into an empty folder, or over sources of our own.
void check_source_folder(const fs::path& folder) {
  if (!fs::exists(folder) || fs::is_empty(folder)) return;
  if (!fs::exists(folder / kProjectFile) || is_someone_elses(folder / kProjectFile, kScriptMark)) {
    fail_usage("{}: it holds files that quantc did not write; give a new or empty folder",
               folder.string());
  }
}

}  // namespace

LibraryJob::Form LibraryJob::form_of(const CompileOptions& options) {
  const fs::path& output = options.output;
  if (output.empty()) {
    if (options.runner.empty()) fail_usage("there is nothing to write; give -o or --runner");
    return Form::kNone;
  }
  if (is_library(output)) return Form::kShared;
  if (extension_of(output) == ".a") return Form::kStatic;
  if (!output.has_filename() || fs::is_directory(output)) return Form::kSources;
  fail_usage("{}: the library's name must end in .so or .a, or in / for a folder of sources",
             output.string());
}

LibraryJob::LibraryJob(const CompileOptions& options, std::vector<fs::path> other_files)
    : options_(options), form_(form_of(options)) {
  check_prefix(options.name);
  if (!options.image_input.empty()) one_of({"rgb", "bgr"}, "--image-input", options.image_input);
  if (form_ != Form::kNone)
    header_ = (form_ == Form::kSources ? options.output : options.output.parent_path()) /
              (options.name + ".h");
  other_files.push_back(options.runner_data);
  check_outputs(std::move(other_files));
  if (!options.runner_data.empty()) {
    if (!has_runner()) fail_usage("--runner-data has no runner to go into; add --runner");
    runner_data_ = Dataset::open(options.runner_data);
  }
  const ToolchainOptions& toolchain = options.toolchain;
  settings_ = {target_for(toolchain), {}, options.name};
  tuner_ = Tuner(toolchain, settings_.target);
  if (form_ != Form::kSources || !options.runner.empty() || toolchain.tune)
    settings_.toolchain = Toolchain::for_target(settings_.target, toolchain);
}

void LibraryJob::check_outputs(std::vector<fs::path> taken) const {
  const bool is_folder = form_ == Form::kSources;
  const ToolchainOptions& toolchain = options_.toolchain;
  if (!toolchain.tune) taken.push_back(toolchain.tuning_log);
  for (const fs::path& path :
       {is_folder ? options_.output / kProjectFile : options_.output, header_, options_.runner,
        toolchain.tune ? toolchain.tuning_log : fs::path()}) {
    if (path.empty()) continue;
    check_output_path(path, taken);
    taken.push_back(path);
  }
  if (is_folder) check_source_folder(options_.output);
  if (is_someone_elses(header_, kGeneratedMark)) {
    fail_usage(
        "{}: the library's header would replace this file, which quantc did not write; choose "
        "another --name or folder",
        header_.string());
  }
}

void LibraryJob::add_companions(const SourceFiles& companions, OutputFiles& files) const {
  for (const auto& [name, contents] : companions) {
    const fs::path path = header_.parent_path() / name;
    // Many a project has a model.py of its own.
    if (is_someone_elses(path, kScriptMark) || path == options_.runner) {
      log_warning("{} is not quantc's, and stays as it is; another --name would get its own",
                  path.string());
    } else {
      files.add(path, contents);
    }
  }
}

CompileResult LibraryJob::build(RealizedGraph realized, std::string preprocess, ModelInputs inputs,
                                OutputFiles& files) const {
  const Stopwatch clock;
  if (!options_.image_input.empty()) {
    Graph& graph = realized.graph;
    if (graph.inputs().size() != 1)
      fail_usage("--image-input needs a model with one input, but this one has {}",
                 graph.inputs().size());
    const Preprocess steps = resolve_preprocess({}, preprocess, graph.inputs()[0].value->type);
    preprocess = take_pixels(graph, steps, options_.image_input).to_json();
    inputs = ModelInputs(signature_of(graph.inputs()), preprocess, {});
  }
  const std::vector<Check> checks =
      has_runner() ? runner_checks(realized.graph, inputs, runner_data_) : std::vector<Check>();
  LibrarySettings settings = tuner_.tuned(realized.graph, settings_);
  settings.exact = realized.coverage.exact();
  settings.preprocess = preprocess;
  settings.quantization = stored_settings(realized.graph);
  const LibrarySources sources(realized.graph, settings);
  LibraryBuilder builder(sources, settings);
  CompileResult result{.library = options_.output,
                       .header = header_,
                       .target = settings.target.name,
                       .inputs = tensor_infos(signature_of(realized.graph.inputs())),
                       .outputs = tensor_infos(signature_of(realized.graph.outputs())),
                       .coverage = realized.coverage,
                       .runner = options_.runner};
  if (form_ == Form::kSources) {
    for (const auto& [name, contents] : source_project(sources, checks)) {
      if (fs::weakly_canonical(options_.output / name) == fs::weakly_canonical(options_.runner))
        fail_usage("--runner {} is one of the sources; choose another name",
                   options_.runner.string());
      files.add(options_.output / name, contents);
      result.library_bytes += contents.size();
    }
    const std::string& prefix = options_.name;
    add_companions({{prefix + ".py", python_module(prefix, "build/lib" + prefix + ".so")}}, files);
  } else if (form_ != Form::kNone) {
    const bool is_shared = form_ == Form::kShared;
    // An archive's symbols have no versions yet, so the same objects are linked to find them.
    std::string binary = builder.shared_library();
    result.glibc = needed_version(binary, "GLIBC");
    result.glibcxx = needed_version(binary, "GLIBCXX");
    if (!is_shared) binary = builder.static_library();
    files.add(options_.output, binary, /*executable=*/is_shared);
    files.add(header_, sources.header());
    add_companions(companion_files(sources, options_.output.filename(), is_shared), files);
    result.library_bytes = binary.size();
  }
  if (!options_.runner.empty())
    files.add(options_.runner, builder.runner(checks), /*executable=*/true);
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
