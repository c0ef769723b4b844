#pragma once

#include <span>
#include <string_view>

#include "data/image/image.h"

namespace quantc::data {

struct Filter {
  std::string_view name;
  double support;              ///< The radius in source pixels, when not shrinking.
  double (*weight)(double);    ///< Null takes the nearest pixel.
  bool is_antialiased = true;  ///< As in Pillow; otherwise as in OpenCV.
};

std::span<const Filter> resize_filters();

/// One axis of a resize to `size`, of which only `count` pixels from `first` on are wanted.
struct AxisWindow {
  int64_t size;
  int64_t first;
  int count;
};

/// Part of the resized image, with the very bytes that Pillow or OpenCV gives: models
/// are trained and scored on those.
template <class Level>
Raster<Level> resize(const Raster<Level>& image, AxisWindow rows, AxisWindow columns,
                     const Filter& filter);

}  // namespace quantc::data
