#pragma once

#include <algorithm>

#include "kernels/common/task.h"
#include "kernels/common/window.h"
#include "kernels/integer/output.h"

namespace QUANTC_KERNELS {

struct QuantizeImageParams {
  Window window;  ///< Its padding is zeros around the floats.
  float scales[3];
  float factors[3];
  float addends[3];
  OutputParams output;
};

/// quantize_floats() from three planes to dense pixels. It reads no byte outside its input and
/// assumes no alignment, so the input can stay in the caller's buffer.
template <class Isa>
void quantize_image(const QuantizeImageParams& params, const Task& task) {
  using Float = typename Isa::Float;
  using Int = typename Isa::Int;
  constexpr int kLanes = Isa::kLanes;
  const QuantizeImageParams p = params;
  const Window& w = p.window;
  const auto pixels_of = [&](auto plane) __attribute__((always_inline)) {
    Int pixels{};
    QUANTC_UNROLL for (int c = 0; c < 3; ++c) {
      const Float steps =
          clamp_between<Isa>(or_zero((plane(c) * p.factors[c] + p.addends[c]) / p.scales[c]),
                             p.output.low, p.output.high);
      pixels |= (Isa::round(steps) + p.output.zero_point) << 8 * c;
    }
    return pixels;
  };
  const int32_t border = pixels_of([](int) { return Float{}; })[0];
  const auto fill = [=](uint8_t* to, int count) {
    for (int i = 0; i < count; ++i) std::memcpy(to + 3 * i, &border, 3);
  };
  const size_t plane_bytes = sizeof(float) * w.input_pixels();
  const Range rows = task.share(w.batch * w.y.output);
  for (int row = rows.begin; row < rows.end; ++row) {
    uint8_t* to = task.output<uint8_t>() + 3 * row * w.x.output;
    const int y = row % w.y.output - w.y.pad_begin;
    if (!w.y.inside(y)) {
      fill(to, w.x.output);
      continue;
    }
    const std::byte* from = task.input<std::byte>(0) + row / w.y.output * 3 * plane_bytes +
                            sizeof(float) * y * w.x.input;
    fill(to, w.x.pad_begin);
    to += 3 * w.x.pad_begin;
    if (w.x.input < kLanes) {
      const Int pixels = pixels_of([&](int c) {
        Float part{};
        std::memcpy(&part, from + c * plane_bytes, sizeof(float) * w.x.input);
        return part;
      });
      for (int x = 0; x < w.x.input; ++x) {
        const int32_t pixel = pixels[x];
        std::memcpy(to + 3 * x, &pixel, 3);
      }
    }
    for (int next = 0; next < w.x.input && w.x.input >= kLanes; next += kLanes) {
      const int x = std::min(next, w.x.input - kLanes);
      Isa::store_triples(to + 3 * x, pixels_of([&](int c) {
                           return load<Float>(from + c * plane_bytes + sizeof(float) * x);
                         }));
    }
    fill(to + 3 * w.x.input, w.x.pad_end);
  }
}

}  // namespace QUANTC_KERNELS
