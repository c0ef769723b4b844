#include "codegen/layers/phases.h"

#include <numeric>

namespace quantc {
namespace {

struct PhaseAxis {
  kernels::WindowAxis window;
  std::vector<int>
      taps;  ///< The transposed kernel's tap at each of the window's; none may meet it.
};

PhaseAxis phase_axis(const kernels::WindowAxis& whole, int first) {
  PhaseAxis phase;
  kernels::WindowAxis& w = phase.window;
  for (int tap = whole.kernel - 1; tap >= 0; --tap) {
    const int spread = first + whole.pad_begin - tap * whole.dilation;
    if (spread % whole.stride != 0) continue;
    if (phase.taps.empty()) w.pad_begin = -spread / whole.stride;
    phase.taps.push_back(tap);
  }
  w.input = whole.input;
  w.output = kernels::ceil_div(whole.output - first, whole.stride);
  w.kernel = std::max(1, static_cast<int>(phase.taps.size()));
  w.dilation = whole.dilation / std::gcd(whole.dilation, whole.stride);
  w.pad_end = w.extent(w.output) - w.pad_begin - w.input;
  return phase;
}

}  // namespace

Convolution phase_of(const Convolution& transposed, int y, int x) {
  const kernels::Window& whole = transposed.window;
  const PhaseAxis down = phase_axis(whole.y, y);
  const PhaseAxis across = phase_axis(whole.x, x);
  Convolution phase = transposed;
  phase.window.y = down.window;
  phase.window.x = across.window;
  const size_t kernel_count = transposed.weights.size() / whole.taps();
  phase.weights.assign(kernel_count * phase.window.taps(), 0);
  for (size_t kernel = 0; kernel < kernel_count; ++kernel) {
    for (size_t i = 0; i < down.taps.size(); ++i) {
      for (size_t j = 0; j < across.taps.size(); ++j) {
        phase.weights[(kernel * down.window.kernel + i) * across.window.kernel + j] =
            transposed.weights[(kernel * whole.y.kernel + down.taps[i]) * whole.x.kernel +
                               across.taps[j]];
      }
    }
  }
  return phase;
}

}  // namespace quantc
