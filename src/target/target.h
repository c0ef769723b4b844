#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/integer/tile.h"

namespace quantc::target {

/// One way to multiply.
struct Multiplier {
  std::string name;
  kernels::Tile tile;
  std::string isa_type;     ///< Its instruction layer.
  int macs_per_cycle;       ///< Roughly, to choose among kernels.
  int vector_multiple = 1;  ///< Of a block's vectors of filters.
  /// In a band of a 1x1 layer, and in one whose input rows are staged.
  int most_pixels = 192;
  int most_pixels_by_rows = 192;
  int task_multiple = 1;  ///< Tasks get so many times the multiply-adds, to last about as long.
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
  bool is_emulated = false;

  /// Roughly how many multiprocessors a layer's blocks should fill.
  int typical_cores() const;
};

/// An instruction set to generate code for.
struct Target {
  std::string name;  ///< As --target takes it.
  /// The first takes any weights; the others are faster, but need non-saturating ones or suit fewer
  /// layers.
  std::vector<Multiplier> multipliers = {};
  std::optional<Multiplier> wide = {};  ///< For 16-bit operands.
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
  /// Only "cuda" has it, and has no multipliers. Outside this folder, only backend_for() asks.
  std::optional<GpuChoice> gpu = {};

  const kernels::Tile& tile() const { return multipliers.at(0).tile; }
  int device() const { return gpu ? gpu->device : 0; }
  /// The float and reference engines run on the processor, so they cannot stand in for a device.
  bool has_stand_ins() const { return !gpu; }
  /// What tells this machine's processor or device from others. Fails if the device is missing.
  std::string name_here() const;
  /// As it will run on this machine: unless it names architectures, a GPU's takes that of its
  /// device. Fails with what is missing.
  Target fitted_here() const;
  /// The variants, or else this target alone.
  std::span<const Target> compiled() const {
    return variants == nullptr ? std::span(this, 1) : std::span(*variants);
  }
  /// The one of those that this processor would run, if any.
  const Target* chosen_here() const;
  /// The same kernels, tiles and packing on the plain C++ emulator of the instruction layer.
  Target emulated() const;
};

/// The processors' targets without variants, each machine's from the least to the most capable.
std::span<const Target> all_targets();

/// "host" is the most capable target that runs here, with this processor's caches. An unknown name
/// is wrong usage.
const Target& find_target(std::string_view name);

/// All that it takes.
std::vector<std::string> target_names();

/// --target with --cuda-arch and --device. --cuda-arch is "87", "sm_87", "8.7", or several with
/// commas between.
Target target_for(std::string_view name, const std::string& cuda_arch, int device = 0);

// A file each.
std::vector<Target> generic_targets();
std::vector<Target> x86_targets();
std::vector<Target> arm_targets();
/// "x86" and "arm": all that may run on such a machine.
Target x86_family();
Target arm_family();
Target cuda_target();

}  // namespace quantc::target
