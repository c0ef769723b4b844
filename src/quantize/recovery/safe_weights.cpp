#include "ops/layer.h"
#include "ops/window.h"
#include "passes/bind_shapes.h"
#include "quantize/recovery/steps.h"

namespace quantc {
namespace {

/// A layer with fewer rows than this waits for its weights, not for the multipliers.
constexpr int64_t kLeastSafeRows = 16;
/// With more output pixels than this, Winograd's method beats any direct one.
constexpr int64_t kMostDirectPixels = 64;
/// The fewer weights a filter has, the fewer can make up for a coarser grid.
constexpr int64_t kShortFilter = 256;
constexpr int64_t kMostImageChannels = 4;

bool suits_winograd(const Node& layer) {
  if (layer.op != "Conv") return false;
  const kernels::Window w = conv_window(layer);
  const auto suits = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return suits(w.y) && suits(w.x) && w.channels > kMostImageChannels &&
         w.output_pixels() > kMostDirectPixels;
}

int safe_run_for(const Node& layer, Boldness boldness) {
  const auto axes = layer_axes(layer);
  if (!axes || layer.op == "ConvTranspose" || layer.attributes.integer("group", 1) != 1 ||
      !is_static(layer.output()->shape()) || suits_winograd(layer))
    return 0;
  const Value* weights = layer.input(1);
  const int64_t filters = weights->shape()[axes->weight_outputs];
  if (layer.output()->type.count() < kLeastSafeRows * filters) return 0;
  if (boldness == Boldness::kFours) return 4;
  if (weights->shape()[axes->weight_inputs] <= kMostImageChannels) return 0;
  const bool is_long = weights->type.count() >= kShortFilter * filters;
  return boldness == Boldness::kFoursIfLong && is_long ? 4 : 2;
}

}  // namespace

bool choose_safe_runs(const Graph& graph, const std::vector<Shape>& shapes, Boldness boldness,
                      FittedLayers& layers) {
  bool any = false;
  const Graph bound = bind_shapes(graph, shapes);
  for (const Node& node : bound.nodes()) {
    const auto fitted = layers.find(node.output()->name());
    if (fitted == layers.end()) continue;
    fitted->second.safe_run = safe_run_for(node, boldness);
    any = any || fitted->second.safe_run > 0;
  }
  return any;
}

}  // namespace quantc
