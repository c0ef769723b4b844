#include "codegen/plan/view.h"

#include "ops/shape_rules.h"

namespace quantc::codegen {

Ints strides_along(const Shape& shape, size_t axis) {
  if (shape.empty()) return {};
  Shape others = shape;
  others[axis] = 1;
  Ints strides = dense_strides(others);
  for (int64_t& stride : strides) stride *= shape[axis];
  strides[axis] = 1;
  return strides;
}

std::optional<int> stride_between_rows(const Shape& shape, const Ints& strides, size_t axis) {
  if (shape.empty()) return 1;
  if (!runs_along(shape, strides, axis)) return std::nullopt;
  int64_t stride = shape[axis];
  int64_t rows = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    if (i == axis || shape[i] == 1) continue;
    if (rows == 1) stride = strides[i];
    if (strides[i] != stride * rows) return std::nullopt;
    rows *= shape[i];
  }
  return stride >= shape[axis] ? std::optional(static_cast<int>(stride)) : std::nullopt;
}

std::optional<Ints> reshaped_strides(const Shape& from, const Ints& strides, const Shape& to) {
  Ints result = dense_strides(to);
  if (element_count(to) == 0) return result;
  // From the innermost axis out: `left` elements, `stride` apart, are still to be handed out.
  int64_t left = 1;
  int64_t stride = 1;
  size_t source = from.size();
  for (size_t i = to.size(); i-- > 0;) {
    while (left % to[i] != 0) {
      if (from[--source] == 1) continue;
      if (left == 1) stride = strides[source];
      if (strides[source] != stride * left) return std::nullopt;
      left *= from[source];
    }
    result[i] = stride;
    stride *= to[i];
    left /= to[i];
  }
  return result;
}

}  // namespace quantc::codegen
