#pragma once

#include "codegen/plan/schedule.h"
#include "ops/integer.h"

namespace quantc::codegen {

/// A layer's step as its kernels see it. Its LayerShape is the usual one.
struct Convolution : target::LayerShape {
  WindowDims dims;
  const Node* layer;
  const Node* prologue;          ///< May be null.
  std::vector<int16_t> weights;  ///< [filter][channel of group][tap], less their zero points.
  Dim input_stride;              ///< From one pixel to the next.
  Dim input_origin;              ///< From a cache line's start.
  /// Those two are of 16-bit data's byte planes; this is its own.
  Dim word_stride = 0;

  static Convolution of(const Step& step, const OpenAxes& open);

  Dim open_pixels() const { return dims.batch * dims.y.output * dims.x.output; }

  std::span<const int16_t> filter(int index) const {
    return std::span(weights).subspan(static_cast<size_t>(index) * depth(), depth());
  }
  /// [filter][copy][tap][channel of group], the same for every target.
  std::vector<int8_t> stored_weights() const;
};

}  // namespace quantc::codegen
