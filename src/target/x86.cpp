#include <algorithm>

#include "kernels/x86/cpu.h"
#include "kernels/x86/tiles.h"
#include "target/target.h"

namespace quantc::target {

std::vector<Target> x86_targets() {
  constexpr double kServerCyclesPerByte = 0.3;  // one core of a Xeon reads about 10 GB/s
  const Multiplier widened{"widened", kernels::kAvx2Tile, "Avx2", 26};
  std::vector<Target> targets{
      {.name = "x86-avx2",
       .multipliers = {widened,
                       {"pairs", kernels::kAvx2PairsTile, "Avx2Pairs", 32},
                       {"fours", kernels::kAvx2FoursTile, "Avx2Fours", 40}},
       .wide = widened,
       .isa_header = "x86/avx2.h",
       .flags = {"-mavx2", "-mfma", "-DQUANTC_FLOAT_LANES=8"},
       .runs_here = kernels::has_avx2,
       .check = "has_avx2()",
       .caches = {.cycles_per_weight_byte = kServerCyclesPerByte}},
      {.name = "x86-avxvnni",
       .multipliers = {{"vnni", kernels::kAvxVnniTile, "AvxVnni", 64}},
       .wide = Multiplier{"widened", kernels::kAvxVnniWideTile, "AvxVnniWide", 32},
       .isa_header = "x86/avx2.h",
       .flags = {"-mavx2", "-mfma", "-mavxvnni", "-DQUANTC_FLOAT_LANES=8"},
       .runs_here = kernels::has_avx_vnni,
       .check = "has_avx_vnni()"},
      {.name = "x86-avx512vnni",
       .multipliers = {{"vnni", kernels::kAvx512VnniTile, "Avx512Vnni", 128}},
       .wide = Multiplier{"widened", kernels::kAvx512VnniWideTile, "Avx512VnniWide", 64},
       .isa_header = "x86/avx512.h",
       .flags = {"-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni",
                 "-DQUANTC_FLOAT_LANES=16"},
       .runs_here = kernels::has_avx512_vnni,
       .check = "has_avx512_vnni()",
       .caches = {.second = 1 << 20, .cycles_per_weight_byte = kServerCyclesPerByte}},
  };
  Target amx = targets.back();
  amx.name = "x86-amx";
  // Beside the unit's multiplies, starting a band takes long, and more so staging the rows that two
  // share.
  amx.multipliers.push_back({.name = "amx",
                             .tile = kernels::kAmxTile,
                             .isa_type = "Amx",
                             .macs_per_cycle = 600,
                             .vector_multiple = 2,
                             .most_pixels = 384,
                             .most_pixels_by_rows = 768,
                             .task_multiple = 4});
  amx.isa_header = "x86/amx.h";
  amx.runs_here = kernels::has_amx;
  amx.check = "has_amx()";
  amx.caches.first = 48 << 10;
  amx.caches.second = 2 << 20;
  targets.push_back(std::move(amx));
  for (Target& target : targets) {
    target.machine = "x86_64";
    target.check_header = "x86/cpu.h";
  }
  return targets;
}

Target x86_family() {
  static const std::vector<Target> variants = [] {
    std::vector<Target> list = generic_targets();
    std::ranges::move(x86_targets(), std::back_inserter(list));
    return list;
  }();
  return {.name = "x86",
          .machine = "x86_64",
          .runs_here = [] { return kernels::kIsX86; },
          .variants = &variants};
}

}  // namespace quantc::target
