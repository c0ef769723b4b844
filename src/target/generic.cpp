#include "kernels/generic/isa.h"
#include "target/target.h"

namespace quantc::target {

std::vector<Target> generic_targets() {
  return {{.name = "generic",
           .multipliers = {{"widened", kernels::kGenericTile, "Generic", 8}},
           .isa_header = "generic/isa.h",
           .runs_here = [] { return true; },
           .check = "true",
           .check_header = "common/base.h"}};
}

}  // namespace quantc::target
