#include "ops/strides.h"

namespace quantc::inline ops {

Dim extent_of(const Dims& dims, size_t begin, size_t end) {
  return product_of(std::span(dims).subspan(begin, end - begin));
}

Dims dense_strides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

Dims broadcast_strides(const Dims& dims, size_t rank) {
  Dims strides = dense_strides(dims);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i].is(1)) strides[i] = 0;
  }
  strides.insert(strides.begin(), rank - dims.size(), 0);
  return strides;
}

SizedStrides make_strides(const Dims& extents, const Dims& strides) {
  SizedStrides result;
  result->rank = static_cast<int>(extents.size());
  for (size_t i = 0; i < extents.size(); ++i) {
    result.set(result->extents[i], extents[i]);
    result.set(result->strides[i], strides[i]);
  }
  return result;
}

std::vector<SizedStrides> joined_strides(const Dims& extents, const std::vector<Dims>& strides) {
  Dims joined;
  std::vector<Dims> own(strides.size());
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis].is(1)) continue;
    bool joins = !joined.empty();
    for (size_t i = 0; i < own.size(); ++i)
      joins = joins && own[i].back() == strides[i][axis] * extents[axis];
    if (!joins) joined.emplace_back(1);
    joined.back() = joined.back() * extents[axis];
    for (size_t i = 0; i < own.size(); ++i) {
      own[i].resize(joined.size());
      own[i].back() = strides[i][axis];
    }
  }
  std::vector<SizedStrides> all(own.size());
  for (size_t i = 0; i < own.size(); ++i) all[i] = make_strides(joined, own[i]);
  return all;
}

std::vector<SizedStrides> broadcast_strides(const Dims& result, const std::vector<Dims>& shapes) {
  std::vector<Dims> strides(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i)
    strides[i] = broadcast_strides(shapes[i], result.size());
  return joined_strides(result, strides);
}

Sized<kernels::Lines> lines_along(const Dims& dims, size_t axis) {
  return Sized<kernels::Lines>::of(extent_of(dims, 0, axis), dims[axis],
                                   extent_of(dims, axis + 1, dims.size()));
}

}  // namespace quantc::inline ops
