#pragma once

#include <memory>
#include <vector>

#include "codegen/blob.h"
#include "codegen/choices.h"
#include "codegen/description.h"
#include "codegen/source_files.h"
#include "codegen/target.h"
#include "codegen/toolchain.h"
#include "ir/graph.h"

namespace quantc {

struct LibrarySettings {
  Target target;
  Toolchain toolchain;
  std::string prefix = "model";
  bool exact = false;
  std::string preprocess = {};                  ///< JSON, or empty.
  std::map<std::string, Choices> choices = {};  ///< By the name of the target, or of its variant.
  bool use_cache = true;
  std::string quantization = {};  ///< JSON, or empty.
};

/// A source file, and all the flags that it is compiled with but include paths.
struct Unit {
  std::string stem;
  std::vector<std::string> flags;
  bool is_cuda = false;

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
  /// For a realized graph of known shapes. The stored data is added to `blob`.
  LibrarySources(const Graph& graph, const LibrarySettings& settings,
                 const std::shared_ptr<Blob>& blob = std::make_shared<Blob>());

  const std::string& prefix() const { return prefix_; }
  const Target& target() const { return target_; }
  size_t steps() const { return steps_; }
  bool needs_cudnn() const { return needs_cudnn_; }
  const SourceFiles& files() const { return files_; }
  const std::string& header() const;

  /// The least capable code comes first, so that its copy of any shared inline function is kept.
  std::vector<Unit> units() const;
  /// Only in a shared library, since its one function has no prefix.
  Unit entry_unit() const;

  /// The further files of a program that checks and times the model.
  SourceFiles runner_files(const std::vector<Check>& checks,
                           double tolerance = kRunnerTolerance) const;
  Unit runner_unit() const;

 private:
  Unit layers_unit(const Target& variant) const;
  Unit unit(std::string stem, const Target& space, const std::string& optimization) const;

  std::string prefix_;
  Target target_;
  Description description_;
  SourceFiles files_;
  size_t steps_ = 0;
  bool needs_cudnn_ = false;
};

/// Refuses a --name that cannot start C identifiers.
void check_prefix(const std::string& prefix);

}  // namespace quantc
