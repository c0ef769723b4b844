#include "codegen/plan/view.h"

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

}  // namespace quantc::codegen
