#include "quantize/analysis/layer_errors.h"
#include "quantize/analysis/prices.h"
#include "quantize/recovery/steps.h"

namespace quantc::quantization {
namespace {

constexpr size_t kMeasuredFeeds = 8;
/// Of the model's error.
constexpr double kLeastLayerShare = 0.1;
constexpr double kLeastTotalShare = 0.5;

}  // namespace

std::map<std::string, std::string> layers_worth_float(const Prepared& model, const Graph& quantized,
                                                      const Survey& survey, const Scheme& scheme) {
  const auto feeds = std::span(survey.kept).first(std::min(survey.kept.size(), kMeasuredFeeds));
  const std::vector<MeasuredLayer> layers = measure_layers(model.graph, quantized, feeds);
  const Prices prices(model, median_shapes(survey.kept), scheme);
  std::map<std::string, std::string> chosen;
  double time = prices.spent();
  double share = 0;
  for (const MeasuredLayer& layer : layers) {
    const double own_time = prices.of_float(layer.shape);
    const double own_share = layer.error.share_percent / 100;
    if (own_share < kLeastLayerShare || time + own_time > scheme.time_budget / 100) continue;
    time += own_time;
    share += own_share;
    chosen[layer.result] = fmt::format(
        "in int8 it caused about {:.0f}% of the error, and float costs about {:.1f}% more time",
        100 * own_share, 100 * own_time);
  }
  return share >= kLeastTotalShare ? chosen : decltype(chosen)();
}

}  // namespace quantc::quantization
