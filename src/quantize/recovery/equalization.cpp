#include "quantize/recovery/balance.h"

namespace quantc::quantization {

bool equalize_channels(const ScalingProblem& problem, Rescaling& rescaling) {
  return balance_channel_scales(problem,
                                {ScaleRole::kLayer, ScaleRole::kFactor, ScaleRole::kActivation},
                                {.norm = 16, .headroom = 0.1}, rescaling);
}

bool equalize_inputs(const Annotation& annotation, const Survey& survey, const Ranges& exact,
                     const Scheme& scheme, Rescaling& rescaling) {
  constexpr float kLeastSpread = 8;
  constexpr float kLargestChannelScale = 0x1p100F;
  bool added = false;
  for (const Point& point : annotation.points) {
    const std::string& name = point.value->name();
    if (!survey.pixels.contains(name) || exact.contains(name)) continue;
    // What comes ahead of the Mul runs in float.
    if (point.value->producer() != nullptr && !scheme.allows(Step::kMixedPrecision)) continue;
    const ChannelStatistics& tensor = survey.tensors_of_all.at(name);
    if (!tensor.is_ordinary() || !tensor.axis.axis ||
        scalable_axis(point.value) != tensor.axis.axis)
      continue;
    std::vector<float> factors;
    for (size_t c = 0; c < tensor.axis.count; ++c) {
      const float reach = std::max(-tensor.extremes(c).low, tensor.extremes(c).high);
      factors.push_back(reach > 0 ? std::min(tensor.whole.magnitude() / reach, kLargestChannelScale)
                                  : 1);
    }
    if (std::ranges::max(factors) < kLeastSpread) continue;
    rescaling.shifts[name] = {factors, std::vector<float>(factors.size())};
    added = true;
  }
  return added;
}

}  // namespace quantc::quantization
