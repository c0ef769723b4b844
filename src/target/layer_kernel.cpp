#include "target/layer_kernel.h"

#include "support/error.h"

namespace quantc::target {

double LayerShape::share_inside() const {
  const auto share = [](const kernels::WindowAxis& axis) {
    double taps = 0;
    for (int position = 0; position < axis.output; ++position) taps += axis.taps(position).size();
    return taps / axis.output / axis.kernel;
  };
  return share(window.y) * share(window.x);
}

bool LayerShape::skips_padding() const {
  constexpr int kLeastChannels = 32;  // with fewer, finding each tap's pixels takes too long
  return groups == 1 && copies == 1 && window.x.dilation > 1 && window.channels >= kLeastChannels &&
         share_inside() < 0.8;
}

std::string LayerKernel::name() const {
  const char* size = band < 1 ? " low" : band > 1 ? " tall" : "";
  switch (family) {
    case Family::kDirect:
      return fmt::format("direct {}{} {}x{}{}", slides ? "sliding " : "",
                         takes_words ? "words" : multiplier.name, rows, columns, size);
    case Family::kDepthwise:
      return fmt::format("depthwise {}{}", columns, size);
    case Family::kSliding:
      return fmt::format("depthwise sliding {}{}", takes_words ? "words " : "", rows);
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
