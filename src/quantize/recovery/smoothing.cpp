#include "quantize/recovery/balance.h"

namespace quantc::quantization {

// The weights of a transformer's dense layers carry as much error as their data, so the spread is
// shared out rather than all moved into them.
bool smooth_normalized_channels(const ScalingProblem& problem, Rescaling& rescaling) {
  return balance_channel_scales(problem, {ScaleRole::kNorm, ScaleRole::kBranch},
                                {.norm = 4, .headroom = 0.1}, rescaling);
}

}  // namespace quantc::quantization
