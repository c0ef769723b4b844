#pragma once

#include <optional>

#include "ir/graph.h"

namespace quantc::inline ops {

struct ClampBounds {
  float low;
  float high;
};

/// The bounds of a Relu, or of a Clip whose bounds are constants; they may be infinite.
std::optional<ClampBounds> clamp_bounds(const Node& node);

}  // namespace quantc::inline ops
