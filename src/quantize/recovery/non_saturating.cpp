#include "ops/layer.h"
#include "passes/bind_shapes.h"
#include "quantize/analysis/layer_shape.h"
#include "quantize/recovery/steps.h"

namespace quantc::quantization {
namespace {

/// The fewer weights a filter has, the fewer can make up for a coarser scale.
constexpr int64_t kShortFilter = 256;
constexpr int64_t kMostImageChannels = 4;

/// Not if the layer waits for its weights, or Winograd's method beats any direct one.
bool is_faster_in_16_bits(const Node& layer) {
  constexpr double kClearGain = 0.95;
  std::array<double, 2> least{INFINITY, INFINITY};
  for (const target::Candidate& one :
       target::processor_candidates(layer_shape(layer), target::find_target("x86-avx2"))) {
    double& own = least.at(one.kernel.multiplier.tile.int16_run > 0 ? 1 : 0);
    own = std::min(own, one.cycles);
  }
  return least[1] < kClearGain * least[0];
}

int int16_run_for(const Node& layer, Boldness boldness) {
  const auto axes = layer_axes(layer);
  if (!axes || layer.op == "ConvTranspose" || layer.attributes.integer("group", 1) != 1 ||
      !is_static(layer.output()->shape()) || !is_faster_in_16_bits(layer))
    return 0;
  const Value* weights = layer.input(1);
  const int64_t filters = weights->shape()[axes->weight_outputs];
  if (boldness == Boldness::kFours) return 4;
  if (weights->shape()[axes->weight_inputs] <= kMostImageChannels) return 0;
  const bool is_long = weights->type.count() >= kShortFilter * filters;
  return boldness == Boldness::kFoursIfLong && is_long ? 4 : 2;
}

}  // namespace

bool choose_int16_runs(const Graph& graph, const std::vector<Shape>& shapes, Boldness boldness,
                       FittedLayers& layers) {
  bool any = false;
  const Graph bound = passes::bind_shapes(graph, shapes);
  for (const Node& node : bound.nodes()) {
    const auto fitted = layers.find(node.output()->name());
    if (fitted == layers.end()) continue;
    fitted->second.int16_run = int16_run_for(node, boldness);
    any = any || fitted->second.int16_run > 0;
  }
  return any;
}

}  // namespace quantc::quantization
