#pragma once

#include <optional>

#include "ir/graph.h"

namespace quantc::qdq {

/// An InstanceNorm or a GroupNorm less its scale and shift, as the float passes leave it.
struct ChannelNorm {
  Value* image;  ///< Channels-first.
  Value* result;
  int64_t groups;
  float epsilon;
};

/// If `node` is the Div or the LayerNormalization that gives one its values.
std::optional<ChannelNorm> channel_norm_at(const Node& node);

}  // namespace quantc::qdq
