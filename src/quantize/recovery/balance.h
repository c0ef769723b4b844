#pragma once

#include "quantize/recovery/steps.h"

namespace quantc::quantization {

struct BalanceSettings {
  /// A tensor's range is taken as this norm of its channels' ranges. A high one gives all channels
  /// the same range; 2 splits the spread evenly between data and weights.
  double norm;
  /// Each channel gets the room that costs this share of a mean channel's noise. Those that matter
  /// little get much, and their weights then stay large enough to round well.
  double headroom;
};

/// Chooses the channel scales that enter at nodes of these `roles` so that the rounding noise at
/// the outputs is least. Returns whether it added any.
bool balance_channel_scales(const ScalingProblem& problem, std::initializer_list<ScaleRole> roles,
                            BalanceSettings settings, Rescaling& rescaling);

}  // namespace quantc::quantization
