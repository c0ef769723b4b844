#include <algorithm>

#include "codegen/lower/lowering.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

struct WalkAxis {
  Dim extent = 1;
  Dims strides = {};

  /// Whether `inner` goes on evenly where this axis ends, in every tensor.
  bool continues(const WalkAxis& inner) const {
    return std::ranges::equal(strides, inner.strides, [&](const Dim& outer, const Dim& stride) {
      return outer == stride * inner.extent;
    });
  }
};

/// A repeated element is the worst thing to run along, and so counts as far apart.
int64_t distance(const Dim& stride) {
  return stride.is(0) ? INT64_MAX
                      : std::abs(stride.nominal()) + (stride.is_known() ? 0 : kMaxElements);
}

}  // namespace

template <class Walk>
WalkDimsOf<Walk> make_walk(const Dims& shape, std::vector<Dims> strides, size_t leader) {
  strides.resize(Walk::kTensors, Dims(shape.size()));
  std::vector<WalkAxis> sorted;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i].is(1)) continue;
    WalkAxis& axis = sorted.emplace_back(WalkAxis{shape[i]});
    for (const Dims& tensor : strides) axis.strides.push_back(tensor[i]);
  }
  std::ranges::stable_sort(sorted, std::greater(),
                           [&](const WalkAxis& axis) { return distance(axis.strides.at(leader)); });
  std::vector<WalkAxis> axes;
  for (WalkAxis axis : sorted) {
    if (!axes.empty() && axes.back().continues(axis)) {
      axis.extent = axis.extent * axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  if (axes.empty()) axes.push_back({1, Dims(Walk::kTensors, 1)});
  if (axes.size() == 1) axes.insert(axes.begin(), {1, Dims(Walk::kTensors)});
  const WalkAxis columns = axes.back();
  axes.pop_back();
  // The rows are where the other tensor's elements are closest, which suits a transposition.
  const auto closest = std::ranges::min_element(axes, {}, [&](const WalkAxis& axis) {
    return distance(axis.strides.at(leader == 0 ? 1 : 0));
  });
  const WalkAxis rows = *closest;
  axes.erase(closest);

  Sized<Walk> walk;
  walk.set(walk->rows, rows.extent);
  walk.set(walk->columns, columns.extent);
  Dims extents(axes.size());
  std::ranges::transform(axes, extents.begin(), &WalkAxis::extent);
  for (size_t tensor = 0; tensor < strides.size(); ++tensor) {
    Dims outer(axes.size());
    for (size_t i = 0; i < axes.size(); ++i) outer[i] = axes[i].strides.at(tensor);
    walk.set(walk->outer[tensor], make_strides(extents, outer));
    walk.set(walk->row_strides[tensor], rows.strides.at(tensor));
    walk.set(walk->column_strides[tensor], columns.strides.at(tensor));
  }
  return {walk, columns.extent,
          product_of(extents) * ceil_div(columns.extent, Walk::kBlockColumns) *
              ceil_div(rows.extent, Walk::kBlockRows)};
}

template WalkDims make_walk(const Dims&, std::vector<Dims>, size_t);
template WalkDimsOf<kernels::PointwiseWalk> make_walk(const Dims&, std::vector<Dims>, size_t);

}  // namespace quantc::codegen
