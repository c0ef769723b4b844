#include "library/sources.h"

#include <cctype>

#include "codegen/emit/emit.h"
#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "support/text.h"

namespace quantc::library {

void check_prefix(const std::string& prefix) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (prefix.empty() || std::isalpha(static_cast<unsigned char>(prefix[0])) == 0 ||
      !std::ranges::all_of(prefix, is_word)) {
    fail_usage("--name cannot be {}; give a letter followed by letters, digits and '_'",
               quote(prefix));
  }
}

LibrarySources::LibrarySources(const Graph& graph, const LibrarySettings& settings,
                               const std::shared_ptr<codegen::Blob>& blob)
    : prefix_(settings.prefix),
      target_(settings.target),
      rules_(codegen::backend_for(target_)->build_rules()),
      description_{usual_inputs(graph), usual_outputs(graph), target_.name,
                   settings.exact,      settings.preprocess,  settings.quantization,
                   settings.task,       settings.model_sha256},
      files_(kernel_sources()) {
  check_prefix(prefix_);
  units_ = {host_unit("interface"), host_unit("data")};
  units_[0].suits_any_model = true;
  for (const target::Target& variant : target_.compiled()) {
    const auto backend = codegen::backend_for(variant);
    const auto tuned = settings.choices.find(variant.name);
    const codegen::Schedule schedule = codegen::plan(
        graph, *backend, tuned != settings.choices.end() ? tuned->second : codegen::Choices());
    const codegen::Program program = codegen::lower(schedule, *backend, blob);
    Unit& layers = units_.emplace_back(
        library_unit("layers-" + variant.name, variant, backend->build_rules().layer_flags));
    layers.is_cuda = !rules_.cuda_architectures.empty();
    files_[layers.source()] = backend->emit_layers(program, prefix_);
    steps_ = schedule.steps.size();
    libraries_.assign(program.libraries.begin(), program.libraries.end());
  }
  const auto backend = codegen::backend_for(target_);
  files_[codegen::kBlobFile] = blob->bytes();
  files_[codegen::kHeaderFile] = codegen::emit_header(prefix_, description_, *backend);
  files_["interface.cpp"] = codegen::emit_interface(prefix_, *backend);
  files_["data.cpp"] = codegen::emit_data(prefix_, description_);
  files_[entry_unit().source()] = codegen::emit_entry(prefix_);
  files_[codegen::kExportsFile] = codegen::emit_exports(prefix_, *backend);
  if (settings.toolchain.is_for_windows())
    files_[codegen::kWindowsExportsFile] = codegen::emit_windows_exports(prefix_, *backend);
}

const std::string& LibrarySources::header() const { return files_.at(codegen::kHeaderFile); }

Unit LibrarySources::unit(std::string stem, const target::Target& space,
                          const std::vector<std::string>& flags) const {
  // Contracting a multiply and an add would drop a rounding that the arithmetic prescribes.
  Unit unit{std::move(stem),
            {"-std=c++20", "-fno-fast-math", "-ffp-contract=off", "-fno-trapping-math",
             "-fno-math-errno", "-fno-lto", "-fPIC", "-fvisibility=hidden", "-Wno-psabi",
             "-DQUANTC_KERNELS=" + codegen::private_name(prefix_, space.name)}};
  unit.flags.insert(unit.flags.end(), flags.begin(), flags.end());
  return unit;
}

Unit LibrarySources::library_unit(std::string stem, const target::Target& space,
                                  std::vector<std::string> flags) const {
  flags.insert(flags.end(), rules_.library_flags.begin(), rules_.library_flags.end());
  return unit(std::move(stem), space, flags);
}

std::string LibrarySources::cmake_libraries() const {
  std::string words;
  for (const auto* list : {&rules_.cmake_libraries, &libraries_}) {
    for (const std::string& name : *list) words += name + " ";
  }
  return words;
}

SourceFiles LibrarySources::runner_files(const std::vector<Check>& checks, double tolerance) const {
  std::string tensors;
  std::vector<std::vector<Shape>> shapes;
  for (const Check& check : checks) {
    Tensors all = check.inputs;
    all.insert(all.end(), check.outputs.begin(), check.outputs.end());
    for (const Tensor& tensor : all) tensors += tensor.bytes();
    shapes.push_back(shapes_of(all));
  }
  return {{runner_unit().source(), codegen::emit_runner(prefix_, description_, shapes, tolerance)},
          {codegen::kChecksFile, std::move(tensors)}};
}

}  // namespace quantc::library
