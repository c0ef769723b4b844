#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace quantc::inline ops {

/// How a Resize reads one axis. `sources` and `weights` go by output position, then by tap.
struct ResizeAxis {
  int taps = 1;                  ///< 1 for nearest, and for an axis that is unchanged.
  std::vector<int32_t> sources;  ///< Always within the input.
  std::vector<float> weights;
  std::vector<bool> outside;  ///< By output position: it gets the extrapolation value instead.
};

/// One per axis, for a node of known shapes with Resize's attributes and inputs.
std::vector<ResizeAxis> resize_axes(const Node& node);

struct ResizedImage {
  ResizeAxis y;  ///< A single row for a 1-D image.
  ResizeAxis x;
};

/// None unless the node resizes a 1-D or 2-D image, keeps its batch and channels as they are, and
/// does not extrapolate.
std::optional<ResizedImage> resized_image_axes(const Node& node);

/// Whether any output may lie outside the input, as with tf_crop_and_resize.
bool resize_extrapolates(const Node& node);

/// Refuses settings that resize_axes() does not know.
void check_resize_settings(const Node& node);

}  // namespace quantc::inline ops
