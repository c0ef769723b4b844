#include <cmath>

#include "ops/layer.h"
#include "passes/bind_shapes.h"
#include "quantize/analysis/layer_shape.h"
#include "quantize/recovery/steps.h"
#include "target/cost.h"

namespace quantc::quantization {
namespace {

/// With weights that cannot saturate in runs of so many.
double cycles_with(const Node& layer, int int16_run) {
  double least = INFINITY;
  for (const target::Candidate& one :
       target::processor_candidates(layer_shape(layer), target::find_target("x86-avx2"))) {
    if (one.kernel.multiplier.tile.int16_run <= int16_run) least = std::min(least, one.cycles);
  }
  return least;
}

/// Not if the layer waits for its weights, or Winograd's method beats any direct one.
bool gains_by(const Node& layer, int int16_run) {
  constexpr double kClearGain = 0.95;
  return layer_axes(layer) && layer.op != "ConvTranspose" &&
         layer.attributes.integer("group", 1) == 1 && is_static(layer.output()->shape()) &&
         cycles_with(layer, int16_run) < kClearGain * cycles_with(layer, int16_run - 2);
}

}  // namespace

NonSaturatingChoice::NonSaturatingChoice(const Prepared& model, const Survey& survey,
                                         const Sensitivities& sensitivities, const Scheme& scheme,
                                         FittedLayers plain)
    : plain_(std::move(plain)) {
  const Graph bound = passes::bind_shapes(model.graph, median_shapes(survey.kept));
  const auto way_of = [&](const Node& node, const FittedLayer& fitted) {
    const std::string& name = node.output()->name();
    Way way{fitted, 0, cycles_with(node, fitted.int16_run)};
    const auto costs = sensitivities.find(name);
    for (size_t c = 0;
         costs != sensitivities.end() && c < std::min(costs->second.size(), fitted.errors.size());
         ++c)
      way.error +=
          costs->second[c] * fitted.errors[c] / std::pow(model.rescaled.channel_scale(name, c), 2);
    return way;
  };
  for (const int int16_run : {2, 4}) {
    FittedLayers fitted = plain_;
    std::vector<const Node*> faster;
    for (const Node& node : bound.nodes()) {
      if (!fitted.contains(node.output()->name()) || !gains_by(node, int16_run)) continue;
      fitted[faster.emplace_back(&node)->output()->name()].int16_run = int16_run;
    }
    fitted = round_with_compensation(model, survey, scheme, fitted);
    for (const Node* node : faster) {
      std::vector<Way>& ways = layers_[node->output()->name()];
      if (ways.empty()) ways.push_back(way_of(*node, plain_.at(node->output()->name())));
      ways.push_back(way_of(*node, fitted.at(node->output()->name())));
    }
  }
}

/// Estimates rank the layers, and measurements say what a unit of those is worth.
std::optional<FittedLayers> NonSaturatingChoice::affordable(
    double error, const std::function<double(const FittedLayers&)>& measure) const {
  /// As a share of the outputs' size. In a classifier it changes about one more answer in 1,500.
  constexpr double kMostErrorForSpeed = 0.0025;
  constexpr int kMostTries = 4;
  constexpr double kNearEnough = 1.3;
  const double allowed = std::pow(error + kMostErrorForSpeed, 2) - error * error;
  std::optional<FittedLayers> cheap;
  double estimate = allowed / 2;
  for (int turn = 0; turn < kMostTries; ++turn) {
    auto [layers, expected] = within(estimate);
    if (expected == 0) break;
    const double added = measure(layers);
    if (added < kNearEnough * allowed) {
      cheap = std::move(layers);
      if (added > allowed / kNearEnough || expected < estimate / 2) break;
    }
    // The layers that look cheapest are the most underrated, so it backs off faster than it grows.
    const double room = allowed / std::max(added, allowed / 8);
    estimate = expected * room * std::clamp(room, 0.25, 1.0);
  }
  return cheap;
}

std::pair<FittedLayers, double> NonSaturatingChoice::within(double error) const {
  std::map<std::string, const Way*> chosen;
  for (const auto& [name, ways] : layers_) chosen[name] = ways.data();
  double added = 0;
  // Each turn takes the change that saves the most time for its error.
  for (;;) {
    std::pair<const Way**, const Way*> best;
    double most = 0;
    for (auto& [name, own] : chosen) {
      for (const Way& way : layers_.at(name)) {
        const double cost = std::max(way.error - own->error, 1e-30);
        if (added + cost > error || !((own->cycles - way.cycles) / cost > most)) continue;
        most = (own->cycles - way.cycles) / cost;
        best = {&own, &way};
      }
    }
    if (best.second == nullptr) break;
    added += std::max(best.second->error - std::exchange(*best.first, best.second)->error, 1e-30);
  }
  FittedLayers fitted = plain_;
  for (const auto& [name, way] : chosen) fitted[name] = way->fitted;
  return {std::move(fitted), added};
}

}  // namespace quantc::quantization
