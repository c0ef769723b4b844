#pragma once

#include <memory>

#include "codegen/convolution.h"
#include "codegen/lower/lowering.h"
#include "codegen/plan/fusion.h"

namespace quantc::codegen {

/// How a library's sources become objects, and what those are linked with.
struct BuildRules {
  using Words = std::vector<std::string>;

  Words host_flags;  ///< For all but the layers.
  Words layer_flags;
  Words library_flags = {};  ///< For all but the runner.
  /// If there are any, nvcc compiles the layers for these, and links.
  std::vector<int> cuda_architectures = {};
  Words shared_link_flags = {};
  bool has_static_runner = false;
  std::string cmake_setup = {};    ///< In a project of sources.
  std::string cmake_package = {};  ///< That a static library needs,
  Words cmake_libraries = {};      ///< and its targets.
};

/// All in which generating code for a GPU differs from that for a processor.
class Backend {
 public:
  struct Traits {
    int least_pixel_bytes;  ///< Of an image's quantized pixels.
    /// Below src/kernels/. Each kernel of `integer` has a namesake that takes the same parameters.
    std::string kernel_folder;
    std::string isa;  ///< Those kernels' first template argument, if they have one.
    std::string runtime_folder;
    std::string runtime_namespace;
    bool has_streams;  ///< The C interface then has `enqueue`.
  };

  Backend(target::Target target, Traits traits)
      : target_(std::move(target)), traits_(std::move(traits)) {}
  virtual ~Backend() = default;

  const target::Target& target() const { return target_; }
  const Traits& traits() const { return traits_; }

  /// The kernels that suit the layer and its weights. There is always one.
  virtual target::Candidates candidates(const Convolution& conv) const = 0;
  /// Packs the weights for one of those, and works out its parameters.
  virtual LayerCall lower_layer(Lowering& to, const LayerJob& job) const = 0;
  /// Products, and operators that are not integer ones. One that has no kernel is refused.
  virtual void lower_step(Lowering& to, const Step& step) const = 0;
  /// The table of kernel calls, as a source file.
  virtual std::string emit_layers(const Program& program, const std::string& prefix) const = 0;
  virtual BuildRules build_rules() const = 0;

 private:
  target::Target target_;
  Traits traits_;
};

std::unique_ptr<Backend> cpu_backend(const target::Target& target);
std::unique_ptr<Backend> cuda_backend(const target::Target& target);

inline std::unique_ptr<Backend> backend_for(const target::Target& target) {
  return target.gpu ? cuda_backend(target) : cpu_backend(target);
}

}  // namespace quantc::codegen
