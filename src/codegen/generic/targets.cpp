#include "codegen/target.h"
#include "kernels/generic/isa.h"

namespace quantc {

std::vector<Target> generic_targets() {
  return {{.name = "generic",
           .tile = kernels::kGenericTile,
           .isa_type = "Generic",
           .isa_header = "generic/isa.h",
           .flags = {},
           .machine = "",
           .runs_here = [] { return true; },
           .check = "true",
           .check_header = "common/base.h"}};
}

}  // namespace quantc
