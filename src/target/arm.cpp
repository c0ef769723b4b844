#include "kernels/arm/cpu.h"
#include "kernels/arm/tiles.h"
#include "target/target.h"

namespace quantc::target {

// The rates and caches are those of a Raspberry Pi 4, a Pi 5 and a Graviton 3. A Pi's four cores
// share slow memory, and the Pi 4's share their second cache too.
std::vector<Target> arm_targets() {
  std::vector<Target> targets{
      {.name = "arm-neon",
       .multipliers = {{"singles", kernels::kNeonTile, "Neon", 7},
                       {"pairs", kernels::kNeonPairsTile, "NeonPairs", 8}},
       .wide = Multiplier{"widened", kernels::kNeonWideTile, "NeonWide", 4},
       .isa_header = "arm/neon.h",
       .flags = {"-march=armv8-a"},
       .runs_here = kernels::has_neon,
       .check = "has_neon()",
       .caches = {.second = 256 << 10, .cycles_per_weight_byte = 1.5}},
      {.name = "arm-dotprod",
       .multipliers = {{"dot", kernels::kDotprodTile, "Dotprod", 32}},
       .isa_header = "arm/dotprod.h",
       .flags = {"-march=armv8.2-a+dotprod"},
       .runs_here = kernels::has_dotprod,
       .check = "has_dotprod()",
       .caches = {.first = 64 << 10, .cycles_per_weight_byte = 0.8}},
      {.name = "arm-i8mm",
       .multipliers = {{"dot", kernels::kMixedDotTile, "MixedDot", 64},
                       {"matrix", kernels::kI8mmTile, "I8mm", 112}},
       .isa_header = "arm/i8mm.h",
       .flags = {"-march=armv8.2-a+dotprod+i8mm"},
       .runs_here = kernels::has_i8mm,
       .check = "has_i8mm()",
       .caches = {.first = 64 << 10, .second = 1 << 20}},
  };
  for (Target& target : targets) {
    target.machine = "aarch64";
    target.check_header = "arm/cpu.h";
  }
  return targets;
}

Target arm_family() {
  static const std::vector<Target> variants = arm_targets();
  return {
      .name = "arm", .machine = "aarch64", .runs_here = kernels::has_neon, .variants = &variants};
}

}  // namespace quantc::target
