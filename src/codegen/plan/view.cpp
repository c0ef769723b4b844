#include "codegen/plan/view.h"

#include <numeric>

#include "ops/strides.h"

namespace quantc::codegen {

Dims dims_in(const OpenAxes& open, const Value* value) {
  Dims dims = dims_of(value);
  for (Dim& dim : dims) dim = open.conditions.canonical(dim);
  return dims;
}

Dims strides_along(const Dims& shape, size_t axis) {
  if (shape.empty()) return {};
  Dims others = shape;
  others[axis] = 1;
  Dims strides = dense_strides(others);
  for (Dim& stride : strides) stride = stride * shape[axis];
  strides[axis] = 1;
  return strides;
}

std::optional<Dim> stride_between_rows(const Dims& shape, const Dims& strides, size_t axis) {
  if (shape.empty()) return 1;
  if (!runs_along(shape, strides, axis)) return std::nullopt;
  Dim stride = shape[axis];
  Dim rows = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    if (i == axis || shape[i].is(1)) continue;
    if (rows.is(1)) stride = strides[i];
    if (strides[i] != stride * rows) return std::nullopt;
    rows = rows * shape[i];
  }
  const bool runs_back = stride.nominal() < 0 || is_less(stride, shape[axis]).is(1);
  return runs_back ? std::nullopt : std::optional(stride);
}

std::optional<Dims> reshaped_strides(const Dims& from, const Dims& strides, const Dims& to) {
  Dims result = dense_strides(to);
  if (product_of(to).is(0)) return result;
  // From the innermost axis out: `left` elements, `stride` apart, are still to be handed out.
  Dim left = 1;
  Dim stride = 1;
  size_t source = from.size();
  for (size_t i = to.size(); i-- > 0;) {
    while (!left.exact_quotient(to[i])) {
      if (source == 0) return std::nullopt;
      if (from[--source].is(1)) continue;
      if (left.is(1)) stride = strides[source];
      if (strides[source] != stride * left) return std::nullopt;
      left = left * from[source];
    }
    result[i] = stride;
    stride = stride * to[i];
    left = left / to[i];
  }
  const bool is_whole = left.is(1) && extent_of(from, 0, source).is(1);
  return is_whole ? std::optional(result) : std::nullopt;
}

SplitAxes SplitAxes::of(const Dims& shape, const Dims& strides) {
  SplitAxes split{shape, strides, std::vector<size_t>(shape.size())};
  std::iota(split.owners.begin(), split.owners.end(), 0);
  return split;
}

std::optional<SplitAxes> SplitAxes::reshaped(const Dims& to) const {
  // From the innermost out, with neighbours joined where they go on evenly.
  std::vector<std::pair<Dim, Dim>> runs;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i].is(1)) continue;
    if (!runs.empty() && runs.back().second == strides[i] * extents[i]) {
      runs.back() = {runs.back().first * extents[i], strides[i]};
    } else {
      runs.emplace_back(extents[i], strides[i]);
    }
  }
  SplitAxes result;
  for (size_t axis = to.size(); axis-- > 0;) {
    for (Dim wanted = to[axis]; !wanted.is(1);) {
      if (runs.empty() || result.extents.size() == kernels::kMaxRank) return std::nullopt;
      auto& [left, stride] = runs.back();
      const bool takes_all = !left.exact_quotient(wanted);
      const Dim taken = takes_all ? left : wanted;
      const auto still_wanted = wanted.exact_quotient(taken);
      if (!still_wanted) return std::nullopt;
      wanted = *still_wanted;
      result.extents.insert(result.extents.begin(), taken);
      result.strides.insert(result.strides.begin(), stride);
      result.owners.insert(result.owners.begin(), axis);
      stride = stride * taken;
      left = left.exact_quotient(taken).value();
      if (left.is(1)) runs.pop_back();
    }
  }
  return runs.empty() ? std::optional(result) : std::nullopt;
}

SplitAxes SplitAxes::transposed(const Ints& order) const {
  SplitAxes result;
  for (size_t axis = 0; axis < order.size(); ++axis) {
    for (size_t i = 0; i < owners.size(); ++i) {
      if (std::cmp_not_equal(owners[i], order[axis])) continue;
      result.extents.push_back(extents[i]);
      result.strides.push_back(strides[i]);
      result.owners.push_back(axis);
    }
  }
  return result;
}

Dims SplitAxes::strides_within(const Dims& whole) const {
  Dims own(extents.size());
  for (size_t i = own.size(); i-- > 0;) {
    const bool is_innermost = i + 1 == own.size() || owners[i + 1] != owners[i];
    own[i] = is_innermost ? whole[owners[i]] : own[i + 1] * extents[i + 1];
  }
  return own;
}

std::optional<Dims> SplitAxes::whole_strides(const Dims& shape) const {
  if (std::ranges::adjacent_find(owners) != owners.end()) return std::nullopt;
  Dims whole = dense_strides(shape);
  for (size_t i = 0; i < owners.size(); ++i) whole[owners[i]] = strides[i];
  return whole;
}

}  // namespace quantc::codegen
