#include "quantize/analysis/layer_errors.h"
#include "quantize/recovery/steps.h"

namespace quantc::quantization {
namespace {

constexpr size_t kMeasuredFeeds = 8;
/// Of the model's time, and of its error.
constexpr double kMostAddedTime = 0.02;
constexpr double kLeastLayerShare = 0.1;
constexpr double kLeastTotalShare = 0.5;

}  // namespace

std::map<std::string, std::string> layers_worth_float(const Graph& rescaled, const Graph& quantized,
                                                      const Survey& survey) {
  const auto feeds = std::span(survey.kept).first(std::min(survey.kept.size(), kMeasuredFeeds));
  const std::vector<MeasuredLayer> layers = measure_layers(rescaled, quantized, feeds);
  // Always this one, so that the file does not depend on the machine.
  const target::Target& target = target::find_target("x86-avx2");
  double whole = 0;
  for (const MeasuredLayer& layer : layers) whole += target::int8_cycles(layer.shape, target);
  std::map<std::string, std::string> chosen;
  double time = 0;
  double share = 0;
  for (const MeasuredLayer& layer : layers) {
    const double own_time = std::max(0.0, target::float_cycles(layer.shape, target) -
                                              target::int8_cycles(layer.shape, target)) /
                            whole;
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

}  // namespace quantc::quantization
