#include <cmath>

#include "quantize/recovery/steps.h"
#include "quantize/recovery/widening.h"

namespace quantc::quantization {
namespace {

constexpr int kRangeCandidates = 128;

/// What lies on one side of zero, by its share of the furthest value, weighed by its cost.
struct Tail {
  float reach = 0;
  std::array<double, kRangeCandidates + 1> mass{};

  double clipping_error(int kept) const {
    double sum = 0;
    for (int i = kept + 1; i <= kRangeCandidates; ++i) sum += mass.at(i) * (i - kept) * (i - kept);
    return sum * std::pow(double{reach} / kRangeCandidates, 2);
  }
  float bound(int kept) const { return reach * static_cast<float>(kept) / kRangeCandidates; }
};

ValueRange least_costly_range(const std::array<Tail, 2>& tails, double clipping_cost,
                              const Scheme& scheme) {
  double mass = 0;
  std::array<std::vector<double>, 2> clipping;
  for (size_t side = 0; side < 2; ++side) {
    for (int kept = 0; kept <= kRangeCandidates; ++kept) {
      mass += tails.at(side).mass.at(kept);
      clipping.at(side).push_back(clipping_cost * tails.at(side).clipping_error(kept));
    }
  }
  ValueRange best;
  double least = INFINITY;
  for (int below = kRangeCandidates; below > 0; --below) {
    for (int above = kRangeCandidates; above > 0; --above) {
      const ValueRange range{-tails[0].bound(below), tails[1].bound(above)};
      const double step = activation_quantization(range, scheme).scale;
      const double error = mass * step * step / 12 + clipping[0][below] + clipping[1][above];
      if (error >= least) continue;
      least = error;
      best = range;
    }
  }
  return best;
}

std::array<Tail, 2> weigh_tails(const ChannelStatistics& tensor, ValueRange extremes,
                                const std::vector<float>& channel_scales,
                                const std::vector<double>& sensitivities) {
  std::array<Tail, 2> tails{Tail{-extremes.low}, Tail{extremes.high}};
  for (size_t i = 0; i < 2 * channel_scales.size(); ++i) {
    const size_t c = i / 2;
    const ChannelHistogram& channel = tensor.halves.at(i % 2)[c];
    const double cost = sensitivities[c] / channel_scales[c] / channel_scales[c];
    for (int bin = 0; bin < ChannelHistogram::kBins; ++bin) {
      const float value = channel.outer_value(bin) * channel_scales[c];
      if (channel.counts.at(bin) == 0 || value == 0) continue;
      Tail& tail = tails.at(value < 0 ? 0 : 1);
      tail.mass.at(std::lrint(std::abs(value) / tail.reach * kRangeCandidates)) +=
          cost * channel.counts.at(bin);
    }
  }
  return tails;
}

}  // namespace

Ranges search_ranges(const TensorSurvey& tensors, const Rescaled& rescaled,
                     const Sensitivities& sensitivities, std::optional<double> clipping_cost,
                     const std::set<std::string>& wide, const Scheme& scheme) {
  Ranges ranges;
  for (const auto& [name, tensor] : tensors) {
    ValueRange& range = ranges[name];
    std::vector<float> channel_scales;
    for (size_t c = 0; c < tensor.axis.count; ++c) {
      const float channel_scale = channel_scales.emplace_back(rescaled.channel_scale(name, c));
      const ValueRange own = tensor.is_ordinary() ? tensor.extremes(c) : tensor.whole.extremes;
      range = range.joined({own.low * channel_scale, own.high * channel_scale});
    }
    const auto costs = sensitivities.find(name);
    if (wide.contains(name))
      range = wide_range(range);
    else if (clipping_cost && tensor.is_ordinary() && costs != sensitivities.end() &&
             range.low < range.high)
      range = least_costly_range(weigh_tails(tensor, range, channel_scales, costs->second),
                                 *clipping_cost, scheme);
  }
  return ranges;
}

}  // namespace quantc::quantization
