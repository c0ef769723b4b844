#pragma once

#include "ir/graph.h"
#include "kernels/generic/resize_axis.h"

// For any node with Resize's attributes and inputs.

namespace quantc::inline ops {

Dims resize_dims(const Node& node);
void resize_conditions(const Node& node, Conditions& conditions);

/// Its scales and region must be known.
kernels::ResizeSettings resize_settings(const Node& node);
/// The same for a node that resizes_an_image(), with its rows as axis 0 and its columns as axis 1.
kernels::ResizeSettings image_resize_settings(const Node& node);

/// Whether it resizes a 1-D or 2-D image, keeps its batch and channels as they are, and does not
/// extrapolate.
bool resizes_an_image(const Node& node);
/// Whether any output may lie outside the input, as with tf_crop_and_resize. It refuses modes that
/// are not known.
bool resize_extrapolates(const Node& node);

}  // namespace quantc::inline ops
