#include "codegen/library_sources.h"

#include <cctype>

#include "codegen/emit.h"
#include "codegen/lower.h"
#include "support/text.h"

namespace quantc {

void check_prefix(const std::string& prefix) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (prefix.empty() || std::isalpha(static_cast<unsigned char>(prefix[0])) == 0 ||
      !std::ranges::all_of(prefix, is_word)) {
    fail_usage("--name cannot be {}; give a letter followed by letters, digits and '_'",
               quote(prefix));
  }
}

LibrarySources::LibrarySources(const Graph& graph, const LibrarySettings& settings,
                               const std::shared_ptr<Blob>& blob)
    : prefix_(settings.prefix),
      target_(settings.target),
      description_{
          signature_of(graph.inputs()), signature_of(graph.outputs()), target_.name, settings.exact,
          settings.preprocess,          settings.quantization},
      files_(kernel_sources()) {
  check_prefix(prefix_);
  for (const Target& variant : target_.compiled()) {
    const auto tuned = settings.choices.find(variant.name);
    const Plan plan =
        lower(graph, variant, tuned != settings.choices.end() ? tuned->second : Choices(), blob);
    files_[layers_unit(variant).source()] = emit_layers(plan, variant, prefix_);
    steps_ = plan.steps().size();
    needs_cudnn_ = quantc::needs_cudnn(plan);
  }
  files_[kBlobFile] = blob->bytes();
  files_[kHeaderFile] = emit_header(prefix_, description_, target_);
  files_["interface.cpp"] = emit_interface(prefix_, description_, target_);
  files_[entry_unit().source()] = emit_entry(prefix_);
  files_[kExportsFile] = emit_exports(prefix_, target_);
}

const std::string& LibrarySources::header() const { return files_.at(kHeaderFile); }

Unit LibrarySources::unit(std::string stem, const Target& space,
                          const std::string& optimization) const {
  // Contracting a multiply and an add would drop a rounding that the arithmetic prescribes.
  Unit unit{std::move(stem),
            {"-std=c++20", optimization, "-fno-fast-math", "-ffp-contract=off",
             "-fno-trapping-math", "-fno-math-errno", "-fno-lto", "-fPIC", "-fvisibility=hidden",
             "-w", "-Wno-psabi", "-DQUANTC_KERNELS=" + private_name(prefix_, space.name)}};
  if (space.gpu && space.gpu->is_twin) {
    // A fortified longjmp() refuses to change stacks.
    unit.flags.insert(unit.flags.end(),
                      {fmt::format("-DQUANTC_CUDA_TWIN={}", space.gpu->architectures.at(0)),
                       "-U_FORTIFY_SOURCE", "-fno-strict-aliasing"});
  }
  return unit;
}

Unit LibrarySources::layers_unit(const Target& variant) const {
  Unit layers = unit("layers-" + variant.name, variant, variant.gpu ? "-O2" : "-O3");
  layers.flags.insert(layers.flags.end(), variant.flags.begin(), variant.flags.end());
  layers.is_cuda = variant.needs_nvcc();
  if (layers.is_cuda) {
    // Host code that calls into device code by mistake is an error, which -w would hide.
    std::erase(layers.flags, "-w");
    layers.flags.insert(layers.flags.end(),
                        {"-fmad=false", "--expt-relaxed-constexpr", "-Xcompiler=-w",
                         "-Werror=cross-execution-space-call"});
  }
  return layers;
}

std::vector<Unit> LibrarySources::units() const {
  std::vector<Unit> units{unit("interface", target_, "-O2")};
  for (const Target& variant : target_.compiled()) units.push_back(layers_unit(variant));
  return units;
}

Unit LibrarySources::entry_unit() const { return unit("entry", target_, "-O2"); }

Unit LibrarySources::runner_unit() const { return unit("runner", target_, "-O2"); }

SourceFiles LibrarySources::runner_files(const std::vector<Check>& checks, double tolerance) const {
  std::string tensors;
  for (const Check& check : checks) {
    for (const Tensor& input : check.inputs) tensors += input.bytes();
    for (const Tensor& output : check.outputs) tensors += output.bytes();
  }
  return {{runner_unit().source(), emit_runner(prefix_, description_, checks.size(), tolerance)},
          {kChecksFile, std::move(tensors)}};
}

}  // namespace quantc
