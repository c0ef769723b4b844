#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/integer/tile.h"
#include "quantc/options.h"

namespace quantc {

/// One way to multiply.
struct Multiplier {
  std::string name;
  kernels::Tile tile;
  std::string isa_type;  ///< Its instruction layer.
  int macs_per_cycle;    ///< Roughly, to choose among kernels.
};

/// One core's data caches, in bytes.
struct Caches {
  int first = 32 << 10;
  int second = 512 << 10;
  /// Weights come from main memory, or at best the last cache. Prefetching hides that behind the
  /// multiplies, if they last.
  double cycles_per_weight_byte = 0.15;
};

/// The NVIDIA GPUs to generate code for.
struct GpuChoice {
  /// As in 87 for sm_87, in rising order. None stands for the common ones.
  std::vector<int> architectures = {};
  int device = 0;  ///< For running and tuning.
  bool is_twin = false;
};

/// An instruction set to generate code for.
struct Target {
  std::string name;  ///< As --target takes it.
  /// The first takes any weights; the others are faster, but need safe ones or suit fewer layers.
  std::vector<Multiplier> multipliers = {};
  std::optional<Multiplier> wide = {};  ///< For Winograd's 16-bit operands.
  std::string isa_header = {};          ///< Below src/kernels/.
  std::vector<std::string> flags = {};  ///< For the compiler, on the layers alone.
  std::string machine = {};             ///< What the compiler's target triple must start with.
  /// Whether a processor has the instructions: here, and as an expression for the library.
  bool (*runs_here)() = nullptr;
  std::string check = {};
  std::string check_header = {};
  Caches caches = {};
  /// If there are any, a library holds these and chooses at run time. The least capable is first.
  const std::vector<Target>* variants = nullptr;
  /// Only "cuda" has it, and has no multipliers.
  std::optional<GpuChoice> gpu = {};

  const kernels::Tile& tile() const { return multipliers.at(0).tile; }
  int device() const { return gpu ? gpu->device : 0; }
  bool needs_nvcc() const { return gpu && !gpu->is_twin; }
  /// The variants, or else this target alone.
  std::span<const Target> compiled() const {
    return variants == nullptr ? std::span(this, 1) : std::span(*variants);
  }
  /// The one of those that this processor would run, if any.
  const Target* chosen_here() const;
  /// The same kernels, tiles and packing on the plain C++ twin of the instruction layer.
  Target twin() const;
};

/// The processors' targets without variants, each machine's from the least to the most capable.
std::span<const Target> all_targets();

/// "host" is the most capable target that runs here, with this processor's caches. An unknown name
/// is wrong usage.
const Target& find_target(std::string_view name);

/// --target with --cuda-arch and --device.
Target target_for(const ToolchainOptions& options);

// One folder each.
std::vector<Target> generic_targets();
std::vector<Target> x86_targets();
std::vector<Target> arm_targets();
/// "x86" and "arm": all that may run on such a machine.
Target x86_family();
Target arm_family();
Target cuda_target();

}  // namespace quantc
