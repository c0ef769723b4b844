#include "quantize/calibrate/missing_ranges.h"

#include "execute/float_runner.h"
#include "ops/operator.h"
#include "quantize/write/apply_recipe.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

bool is_only_zero(ValueRange range) { return range.low == 0 && range.high == 0; }

/// The points that are left without a range, and why.
std::vector<std::pair<const Point*, std::string>> unranged_points(const Prepared& model,
                                                                  const Ranges& ranges) {
  const std::vector<Point>& points = model.annotation.points;
  std::vector<std::pair<const Point*, std::string>> found;
  std::vector<bool> is_shown(points.size());
  for (const Point& point : points) {
    if (!point.observed) continue;
    const std::string& name = model.rescaled.original_name(point.value->name());
    const auto range = ranges.find(name);
    if (range == ranges.end())
      found.emplace_back(&point, "the calibration cache has no range for " + quote(name));
    if (range == ranges.end() || !is_only_zero(range->second) || point.value->trace.from_shapes)
      is_shown[point.group] = true;
  }
  for (const Point& point : points) {
    if (point.observed && !is_shown[point.group])
      found.emplace_back(&point,
                         quote(point.value->name()) + " was zero on all the calibration data");
  }
  return found;
}

/// The nodes that have it rounded: its readers, or else the layer that it comes from.
std::vector<Node*> nodes_that_round(const Point& point) {
  if (!point.readers.empty()) return point.readers;
  Node* node = point.value->producer();
  while (node != nullptr && operator_of(*node).depth == nullptr) node = node->input(0)->producer();
  return node != nullptr ? std::vector{node} : std::vector<Node*>();
}

}  // namespace

void settle_missing_ranges(const Graph& graph, Calibration& calibration, const Scheme& scheme,
                           const std::optional<CalibrationData>& data) {
  Recipe& recipe = calibration.recipe;
  for (bool changed = true; std::exchange(changed, false);) {
    const Prepared model(graph, calibration.input_shapes, recipe, scheme);
    std::vector<std::string> missing = model.annotation.observed_names();
    std::erase_if(missing, [&](const std::string& name) {
      return recipe.ranges.contains(model.rescaled.original_name(name));
    });
    if (data && !missing.empty()) {
      Scheme plain = scheme;
      if (plain.method == kAutoMethod) plain.method = "minmax";
      for (const auto& [name, range] : ranges_of(model.graph, missing, *data, plain))
        recipe.ranges[model.rescaled.original_name(name)] = range;
    }
    for (const auto& [point, reason] : unranged_points(model, recipe.ranges)) {
      for (const Node* node : nodes_that_round(*point))
        changed = recipe.kept_float.try_emplace(node->output()->name(), reason).second || changed;
    }
  }
}

void forget_unobserved_ranges(const Graph& graph, Calibration& calibration) {
  Ranges& ranges = calibration.recipe.ranges;
  execute::FloatRunner runner(graph);
  bool is_in_doubt = false;
  for (const Value& value : graph.values()) {
    const auto range = ranges.find(value.name());
    if (!value.trace.from_shapes || range == ranges.end() || !is_only_zero(range->second)) continue;
    is_in_doubt = true;
    runner.watch(value.name(), [&](const Shape&, std::span<const float> values) {
      if (std::ranges::count(values, 0) < std::ssize(values)) ranges.erase(value.name());
    });
  }
  if (!is_in_doubt || calibration.input_shapes.size() != graph.inputs().size()) return;
  Tensors zeros;
  for (const Port& port : graph.inputs())
    zeros.emplace_back(TensorType{port.value->dtype(), calibration.input_shapes[zeros.size()]});
  runner.run(zeros);
}

}  // namespace quantc::quantization
