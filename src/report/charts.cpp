#include "report/charts.h"

#include <cmath>

namespace quantc::report {
namespace {

// The layer chart's geometry.
constexpr double kPlotLeft = 52;
constexpr double kPlotWidth = 900;
constexpr double kPlotTop = 10;
constexpr double kPlotHeight = 190;
constexpr double kBarsBottom = 296;
constexpr double kBarsHeight = 72;
/// A layer with no error would otherwise flatten all the others.
constexpr double kBestShownDb = 70;
constexpr double kWorstShownDb = -10;

struct DecibelAxis {
  int low;
  int high;

  double y(double db) const {
    return kPlotTop + kPlotHeight * (high - std::clamp<double>(db, low, high)) / (high - low);
  }
};

DecibelAxis axis_for(const std::vector<LayerError>& layers) {
  double low = kBestShownDb - 10;
  double high = kWorstShownDb;
  for (const LayerError& layer : layers) {
    low = std::min({low, layer.own_db, layer.accumulated_db});
    high = std::max({high, layer.own_db, layer.accumulated_db});
  }
  const int bottom = 10 * static_cast<int>(std::floor(std::max(low, kWorstShownDb) / 10));
  return {bottom, std::max(bottom + 10,
                           10 * static_cast<int>(std::ceil(std::min(high, kBestShownDb) / 10)))};
}

Html grid_line(double y, const std::string& label) {
  return markup(
      R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5}</text>)",
      kPlotLeft, y, kPlotWidth, kPlotLeft - 6, y + 4, label);
}

}  // namespace

Html layer_chart(std::vector<LayerError> layers) {
  std::ranges::sort(layers, {}, &LayerError::position);
  const DecibelAxis axis = axis_for(layers);
  const double most = std::max(
      1.0, std::ceil(std::ranges::max(layers, {}, &LayerError::share_percent).share_percent));
  Html grid = grid_line(kBarsBottom, "0%");
  grid += grid_line(kBarsBottom - kBarsHeight, fmt::format("{}%", most));
  for (int db = axis.low; db <= axis.high; db += 10)
    grid += grid_line(axis.y(db), fmt::format("{} dB", db));

  const double slot = kPlotWidth / static_cast<double>(layers.size());
  const double bar = std::min(0.7 * slot, 24.0);
  Html line;
  Html marks;
  for (size_t i = 0; i < layers.size(); ++i) {
    const LayerError& layer = layers[i];
    const double x = kPlotLeft + slot * (static_cast<double>(i) + 0.5);
    const double height = kBarsHeight * layer.share_percent / most;
    line += markup("{:.1f},{:.1f} ", x, axis.y(layer.accumulated_db));
    marks += markup(
        R"(<g class="layer"><title>{}: own {:.1f} dB, accumulated {:.1f} dB, {:.1f}% of the error</title>)"
        R"(<rect class="slot" x="{:.1f}" width="{:.2f}" height="{}"/>)"
        R"(<rect class="share" x="{:.1f}" y="{:.1f}" width="{:.2f}" height="{:.1f}"/>)"
        R"(<circle class="own" cx="{:.1f}" cy="{:.1f}" r="3"/></g>)",
        layer.name, layer.own_db, layer.accumulated_db, layer.share_percent, x - slot / 2, slot,
        kBarsBottom, x - bar / 2, kBarsBottom - height, bar, height, x, axis.y(layer.own_db));
  }
  return markup(
      R"(<svg id="layer-chart" viewBox="0 0 960 318" role="img" aria-label="Error by layer">{}{})"
      R"(<polyline class="accumulated" points="{}"/><text x="{}" y="313">first layer</text>)"
      R"(<text x="{}" y="313" text-anchor="end">last layer</text></svg>)",
      grid, marks, line, kPlotLeft, kPlotLeft + kPlotWidth);
}

Html tensor_chart(const quantization::RoundedTensor& tensor) {
  constexpr double kBinWidth = 4;
  constexpr double kWidth = kBinWidth * quantization::RoundedTensor::kBins;
  constexpr double kHeight = 70;
  const auto x = [&](double value) {
    return kWidth * (value - tensor.shown.low) / (double{tensor.shown.high} - tensor.shown.low);
  };
  const double top = std::log1p(std::max<int64_t>(1, std::ranges::max(tensor.counts)));
  Html outline;
  for (const int64_t count : tensor.counts)
    outline += markup("V{:.0f}h{}", kHeight - (kHeight - 4) * std::log1p(count) / top, kBinWidth);
  const double low = x(tensor.covered.low);
  const double high = x(tensor.covered.high);
  return markup(
      R"(<svg viewBox="-2 0 260 86" role="img" aria-label="Histogram">)"
      R"(<rect class="range" x="{0:.1f}" width="{1:.1f}" height="{2}"/><path class="bins" d="M0 {2}{3}V{2}z"/>)"
      R"(<path class="bound" d="M{0:.1f} 0V{2}M{4:.1f} 0V{2}"/><text y="83">{5:.3g}</text>)"
      R"(<text x="{6}" y="83" text-anchor="end">{7:.3g}</text></svg>)",
      low, high - low, kHeight, outline, high, tensor.shown.low, kWidth, tensor.shown.high);
}

}  // namespace quantc::report
