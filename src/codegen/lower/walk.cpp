#include <algorithm>

#include "codegen/lower/lowering.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

struct WalkAxis {
  int64_t extent = 1;
  std::array<int64_t, kernels::Walk::kTensors> strides = {};

  /// Whether `inner` goes on evenly where this axis ends, in every tensor.
  bool continues(const WalkAxis& inner) const {
    return std::ranges::equal(strides, inner.strides, [&](int64_t outer, int64_t stride) {
      return outer == stride * inner.extent;
    });
  }
};

/// A repeated element is the worst thing to run along, and so counts as far apart.
int64_t distance(int64_t stride) { return stride == 0 ? INT64_MAX : std::abs(stride); }

}  // namespace

kernels::Walk make_walk(const Shape& shape, std::vector<Ints> strides, size_t leader) {
  strides.resize(kernels::Walk::kTensors, Ints(shape.size()));
  std::vector<WalkAxis> sorted;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1) sorted.push_back({shape[i], {strides[0][i], strides[1][i], strides[2][i]}});
  }
  std::ranges::stable_sort(sorted, std::greater(),
                           [&](const WalkAxis& axis) { return distance(axis.strides.at(leader)); });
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
  const auto closest = std::ranges::min_element(axes, {}, [&](const WalkAxis& axis) {
    return distance(axis.strides.at(leader == 0 ? 1 : 0));
  });
  const WalkAxis rows = *closest;
  axes.erase(closest);

  kernels::Walk walk{{}, static_cast<int>(rows.extent), static_cast<int>(columns.extent), {}, {}};
  for (size_t tensor = 0; tensor < strides.size(); ++tensor) {
    Shape extents;
    Ints outer;
    for (const WalkAxis& axis : axes) {
      extents.push_back(axis.extent);
      outer.push_back(axis.strides.at(tensor));
    }
    walk.outer[tensor] = make_strides(extents, outer);
    walk.row_strides[tensor] = static_cast<int>(rows.strides.at(tensor));
    walk.column_strides[tensor] = static_cast<int>(columns.strides.at(tensor));
  }
  return walk;
}

}  // namespace quantc::codegen
