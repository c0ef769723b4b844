#pragma once

#include <memory>
#include <vector>

#include "codegen/emit/description.h"
#include "codegen/plan/choice.h"
#include "ir/graph.h"
#include "library/source_files.h"
#include "library/toolchain.h"
#include "target/target.h"

namespace quantc::library {

struct LibrarySettings {
  target::Target target;
  Toolchain toolchain;
  std::string prefix = "model";
  bool exact = false;
  std::string preprocess = {};  ///< JSON, or empty.
  std::map<std::string, codegen::Choices> choices =
      {};  ///< By the name of the target, or of its variant.
  bool use_cache = true;
  std::string quantization = {};  ///< JSON, or empty.
  std::string task = {};
  std::string model_sha256 = {};
};

/// A source file, and all the flags that it is compiled with but include paths.
struct Unit {
  std::string stem;
  std::vector<std::string> flags;
  bool is_cuda = false;
  bool suits_any_model = false;

  std::string source() const { return stem + (is_cuda ? ".cu" : ".cpp"); }
  std::string object() const { return stem + ".o"; }
};

/// Inputs of the model, and what the reference engine makes of them.
struct Check {
  Tensors inputs;
  Tensors outputs;
};

/// For a model that is not exact. Float layers call the C library, whose last bits differ between
/// systems; that moves later roundings, until it is as large as their own noise.
inline constexpr double kRunnerTolerance = 0.05;

/// All that is needed to build a library, with or without quantc.
class LibrarySources {
 public:
  /// For a realized graph. The stored data is added to `blob`.
  LibrarySources(const Graph& graph, const LibrarySettings& settings,
                 const std::shared_ptr<codegen::Blob>& blob = std::make_shared<codegen::Blob>());

  const std::string& prefix() const { return prefix_; }
  const target::Target& target() const { return target_; }
  size_t steps() const { return steps_; }
  const codegen::BuildRules& rules() const { return rules_; }
  /// Of the system, that this model's kernels call.
  const std::vector<std::string>& libraries() const { return libraries_; }
  /// Those and the back end's, each followed by a space.
  std::string cmake_libraries() const;
  const SourceFiles& files() const { return files_; }
  const std::string& header() const;

  /// The least capable code comes first, so that its copy of any shared inline function is kept.
  const std::vector<Unit>& units() const { return units_; }
  /// Only in a shared library, since its one function has no prefix.
  Unit entry_unit() const { return host_unit("entry"); }

  /// The further files of a program that checks and times the model.
  SourceFiles runner_files(const std::vector<Check>& checks,
                           double tolerance = kRunnerTolerance) const;
  Unit runner_unit() const { return unit("runner", target_, rules_.host_flags); }

 private:
  Unit unit(std::string stem, const target::Target& space,
            const std::vector<std::string>& flags) const;
  Unit library_unit(std::string stem, const target::Target& space,
                    std::vector<std::string> flags) const;
  Unit host_unit(std::string stem) const {
    return library_unit(std::move(stem), target_, rules_.host_flags);
  }

  std::string prefix_;
  target::Target target_;
  codegen::BuildRules rules_;
  codegen::Description description_;
  SourceFiles files_;
  size_t steps_ = 0;
  std::vector<Unit> units_;
  std::vector<std::string> libraries_;
};

/// Refuses a --name that cannot start C identifiers.
void check_prefix(const std::string& prefix);

}  // namespace quantc::library
