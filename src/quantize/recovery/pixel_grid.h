#pragma once

#include "quantize/recipe.h"
#include "quantize/rescale/channels.h"

namespace quantc::quantization {

/// Collects the distinct values in each channel of a tensor, as long as they could be 8-bit pixels.
class PixelLevels {
 public:
  explicit PixelLevels(const ChannelAxis& axis);

  void add(const Shape& shape, std::span<const float> values);
  /// Sorted, for each channel. Empty once any has had more than 256.
  const std::vector<std::vector<float>>& levels() const { return levels_; }

 private:
  ChannelAxis axis_;
  std::vector<std::vector<float>> levels_;
};

/// A way to round a tensor that loses nothing of its pixels.
struct PixelGrid {
  ValueRange range;
  std::optional<InputShift> shift;
};

/// None unless each channel's values are evenly spaced levels, and the scheme can hold them all.
std::optional<PixelGrid> find_pixel_grid(const Value* tensor, const PixelLevels& pixels,
                                         const Scheme& scheme);

}  // namespace quantc::quantization
