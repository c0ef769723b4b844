#include "target/layer_kernel.h"

#include "support/error.h"

namespace quantc::target {

std::string LayerKernel::name() const {
  const char* size = band < 1 ? " low" : band > 1 ? " tall" : "";
  switch (family) {
    case Family::kDirect:
      return fmt::format("direct {} {}x{}{}", multiplier.name, rows, columns, size);
    case Family::kDepthwise:
      return fmt::format("depthwise {}{}", columns, size);
    case Family::kWinograd:
      return fmt::format("winograd F({},3) {}x{}{}", patch, rows, columns, size);
    case Family::kMma:
      return fmt::format("mma {}x{}{}", rows, columns,
                         splits > 1 ? fmt::format(" split {}", splits) : "");
    case Family::kDp4a:
      return fmt::format("dp4a {}", columns);
    case Family::kGpuDepthwise:
      return fmt::format("depthwise {}", rows);
  }
  fail_internal("a kernel of no family");
}

}  // namespace quantc::target
