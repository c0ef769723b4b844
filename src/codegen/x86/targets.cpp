#include "codegen/target.h"
#include "kernels/x86/cpu.h"
#include "kernels/x86/tiles.h"

namespace quantc {

std::vector<Target> x86_targets() {
  std::vector<Target> targets{
      {.name = "x86-avx2",
       .tile = kernels::kAvx2Tile,
       .uses_winograd = true,
       .isa_type = "Avx2",
       .isa_header = "x86/avx2.h",
       .flags = {"-mavx2", "-DQUANTC_FLOAT_LANES=8"},
       .runs_here = kernels::has_avx2,
       .check = "has_avx2()"},
      {.name = "x86-avxvnni",
       .tile = kernels::kAvxVnniTile,
       .isa_type = "AvxVnni",
       .isa_header = "x86/avx2.h",
       .flags = {"-mavx2", "-mavxvnni", "-DQUANTC_FLOAT_LANES=8"},
       .runs_here = kernels::has_avx_vnni,
       .check = "has_avx_vnni()"},
      {.name = "x86-avx512vnni",
       .tile = kernels::kAvx512VnniTile,
       .isa_type = "Avx512Vnni",
       .isa_header = "x86/avx512.h",
       .flags = {"-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni",
                 "-DQUANTC_FLOAT_LANES=16"},
       .runs_here = kernels::has_avx512_vnni,
       .check = "has_avx512_vnni()"},
  };
  for (Target& target : targets) {
    target.machine = "x86_64";
    target.check_header = "x86/cpu.h";
  }
  return targets;
}

}  // namespace quantc
