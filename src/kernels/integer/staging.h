#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/common/vector.h"
#include "kernels/common/window.h"

// Copies part of a convolution's input to scratch memory in the form that the multiply loop reads.

namespace QUANTC_KERNELS {

/// Channels-last quantized values. The stride is more than the channels where they are part of a
/// Concat.
template <class T>
struct PixelsOf {
  const T* data;
  int stride;

  const T* operator[](int pixel) const { return data + pixel * stride; }
  PixelsOf from(int pixel) const { return {(*this)[pixel], stride}; }
};
using Pixels = PixelsOf<uint8_t>;

/// What a quantized value loses as it becomes an operand. Those of 16 bits must be signed.
template <class Isa, class In>
inline constexpr int kOperandOffset = sizeof(In) == 2 ? 32768 : Isa::kTile.operand_offset;

/// May write up to a vector past the end, so copies must go in rising order.
template <class Isa, class In>
QUANTC_INLINE void copy_operands(typename Isa::Operand* to, const In* from, int count) {
  constexpr int kPerVector = 4 * Isa::kLanes / Isa::kTile.operand_bytes();
  for (int i = 0; i < count; i += kPerVector) {
    if constexpr (sizeof(In) == 2) {
      store(to + i, load<typename Isa::Short>(from + i) ^ INT16_MIN);
    } else if constexpr (Isa::kTile.widens()) {
      store(to + i, Isa::load_widened(from + i));
    } else {
      store(to + i, Isa::as_operands(load<typename Isa::Int>(from + i)));
    }
  }
}

/// For a 1x1 window with no padding: the input pixel under each of `pixels`, `stride` apart.
template <class Isa, class In>
void stage_pixels(const Window& w, PixelsOf<In> input, Range pixels, int stride,
                  typename Isa::Operand* staged) {
  const bool strided = w.y.stride > 1 || w.x.stride > 1;
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, staged += stride) {
    int source = pixel;
    if (strided) {
      const int row = pixel / w.x.output;
      source = (row / w.y.output * w.y.input + row % w.y.output * w.y.stride) * w.x.input +
               pixel % w.x.output * w.x.stride;
    }
    copy_operands<Isa>(staged, input[source], w.channels);
  }
}

/// The rows of `image` under the output `rows`, inside a border of zero points. Every tap is then
/// at a constant offset from its window's corner. Negative padding skips pixels.
template <class Isa, class In>
void stage_rows(const Window& w, PixelsOf<In> image, Range rows, int zero_point,
                typename Isa::Operand* staged) {
  const auto border = static_cast<typename Isa::Operand>(zero_point - kOperandOffset<Isa, In>);
  const int width = w.x.extent(w.x.output);
  const int left = std::clamp(w.x.pad_begin, 0, width);
  const int skipped = std::max(-w.x.pad_begin, 0);
  const int inside = std::clamp(w.x.input - skipped, 0, width - left);
  for (int i = 0; i < w.y.extent(rows.size()); ++i, staged += width * w.channels) {
    const int y = w.y.source(rows.begin, 0) + i;
    const int copied = w.y.inside(y) ? inside : 0;
    const int run = image.stride == w.channels ? copied : 1;
    std::fill_n(staged, left * w.channels, border);
    for (int x = 0; x < copied; x += run) {
      copy_operands<Isa>(staged + (left + x) * w.channels, image[y * w.x.input + skipped + x],
                         run * w.channels);
    }
    std::fill_n(staged + (left + copied) * w.channels, (width - left - copied) * w.channels,
                border);
  }
}

}  // namespace QUANTC_KERNELS
