#include "codegen/view.h"

#include <algorithm>

#include "ops/shape_rules.h"

namespace quantc {
namespace {

struct WalkAxis {
  int64_t extent = 1;
  std::array<int64_t, kernels::Walk::kTensors> steps = {};

  /// Whether `inner` goes on evenly where this axis steps, in every tensor.
  bool continues(const WalkAxis& inner) const {
    return std::ranges::equal(steps, inner.steps, [&](int64_t outer, int64_t step) {
      return outer == step * inner.extent;
    });
  }
};

/// A repeated element is the worst thing to run along, and so counts as far apart.
int64_t distance(int64_t step) { return step == 0 ? INT64_MAX : std::abs(step); }

}  // namespace

Ints steps_along(const Shape& shape, size_t axis) {
  if (shape.empty()) return {};
  Shape others = shape;
  others[axis] = 1;
  Ints steps = dense_steps(others);
  for (int64_t& step : steps) step *= shape[axis];
  steps[axis] = 1;
  return steps;
}

std::optional<int> row_step(const Shape& shape, const Ints& steps, size_t axis) {
  if (shape.empty()) return 1;
  if (!runs_along(shape, steps, axis)) return std::nullopt;
  int64_t step = shape[axis];
  int64_t rows = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    if (i == axis || shape[i] == 1) continue;
    if (rows == 1) step = steps[i];
    if (steps[i] != step * rows) return std::nullopt;
    rows *= shape[i];
  }
  return step >= shape[axis] ? std::optional(static_cast<int>(step)) : std::nullopt;
}

std::optional<Ints> reshaped_steps(const Shape& from, const Ints& steps, const Shape& to) {
  Ints result = dense_steps(to);
  if (element_count(to) == 0) return result;
  // From the innermost axis out: `left` elements, `step` apart, are still to be handed out.
  int64_t left = 1;
  int64_t step = 1;
  size_t source = from.size();
  for (size_t i = to.size(); i-- > 0;) {
    while (left % to[i] != 0) {
      if (from[--source] == 1) continue;
      if (left == 1) step = steps[source];
      if (steps[source] != step * left) return std::nullopt;
      left *= from[source];
    }
    result[i] = step;
    step *= to[i];
    left /= to[i];
  }
  return result;
}

kernels::Walk make_walk(const Shape& shape, std::vector<Ints> steps, size_t leader) {
  steps.resize(kernels::Walk::kTensors, Ints(shape.size()));
  std::vector<WalkAxis> sorted;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1) sorted.push_back({shape[i], {steps[0][i], steps[1][i], steps[2][i]}});
  }
  std::ranges::stable_sort(sorted, std::greater(),
                           [&](const WalkAxis& axis) { return distance(axis.steps.at(leader)); });
  std::vector<WalkAxis> axes;
  for (WalkAxis axis : sorted) {
    if (!axes.empty() && axes.back().continues(axis)) {
      axis.extent *= axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  if (axes.empty()) axes.push_back({1, {1, 1, 1}});
  if (axes.size() == 1) axes.emplace(axes.begin());
  const WalkAxis columns = axes.back();
  axes.pop_back();
  // The rows are where the other tensor's elements are closest, which suits a transposition.
  const auto closest = std::ranges::min_element(
      axes, {}, [&](const WalkAxis& axis) { return distance(axis.steps.at(leader == 0 ? 1 : 0)); });
  const WalkAxis rows = *closest;
  axes.erase(closest);

  kernels::Walk walk{{}, static_cast<int>(rows.extent), static_cast<int>(columns.extent), {}, {}};
  for (size_t tensor = 0; tensor < steps.size(); ++tensor) {
    Shape extents;
    Ints outer;
    for (const WalkAxis& axis : axes) {
      extents.push_back(axis.extent);
      outer.push_back(axis.steps.at(tensor));
    }
    walk.outer[tensor] = make_strides(extents, outer);
    walk.row_steps[tensor] = static_cast<int>(rows.steps.at(tensor));
    walk.column_steps[tensor] = static_cast<int>(columns.steps.at(tensor));
  }
  return walk;
}

}  // namespace quantc
