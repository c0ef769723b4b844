#include "quantize/analysis/layer_errors.h"
#include "quantize/recovery/steps.h"

namespace quantc {
namespace {

constexpr size_t kMeasuredFeeds = 8;
/// Of the model's time, and of its error.
constexpr double kMostAddedTime = 0.02;
constexpr double kLeastLayerShare = 0.1;
constexpr double kLeastTotalShare = 0.5;

// Times in int8 multiply-adds. A float layer's data and result must also be converted and laid out.
double int8_time(const MeasuredLayer& layer) {
  return static_cast<double>(layer.macs + 16 * layer.elements);
}
double added_time(const MeasuredLayer& layer) {
  return static_cast<double>(3 * layer.macs + 64 * layer.elements + 32 * layer.weights);
}

}  // namespace

std::map<std::string, std::string> layers_worth_float(const Graph& rescaled, const Graph& quantized,
                                                      const Survey& survey) {
  const auto feeds = std::span(survey.kept).first(std::min(survey.kept.size(), kMeasuredFeeds));
  const std::vector<MeasuredLayer> layers = measure_layers(rescaled, quantized, feeds);
  double whole = 0;
  for (const MeasuredLayer& layer : layers) whole += int8_time(layer);
  std::map<std::string, std::string> chosen;
  double time = 0;
  double share = 0;
  for (const MeasuredLayer& layer : layers) {
    const double own_time = added_time(layer) / whole;
    const double own_share = layer.error.share_percent / 100;
    if (own_share < kLeastLayerShare || time + own_time > kMostAddedTime) continue;
    time += own_time;
    share += own_share;
    chosen[layer.result] = fmt::format(
        "in int8 it caused about {:.0f}% of the error, and float costs about {:.1f}% more time",
        100 * own_share, 100 * own_time);
  }
  return share >= kLeastTotalShare ? chosen : decltype(chosen)();
}

}  // namespace quantc
