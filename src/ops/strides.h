#pragma once

#include "kernels/generic/lines.h"
#include "kernels/generic/strides.h"
#include "ops/sized.h"

namespace quantc::inline ops {

using SizedStrides = Sized<kernels::Strides>;

/// The product of the dimensions [begin, end).
Dim extent_of(const Dims& dims, size_t begin, size_t end);
inline int extent_of(const Shape& shape, size_t begin, size_t end) {
  return static_cast<int>(element_count(std::span(shape).subspan(begin, end - begin)));
}

/// Row-major element strides.
Dims dense_strides(const Dims& dims);
/// The strides that read a dense tensor of `dims` as if it had been broadcast to `rank`.
Dims broadcast_strides(const Dims& dims, size_t rank);

SizedStrides make_strides(const Dims& extents, const Dims& strides);
/// Strides over `extents` for each list of `strides`. Neighbouring axes that all of them go through
/// evenly are joined, so that rows get long.
std::vector<SizedStrides> joined_strides(const Dims& extents, const std::vector<Dims>& strides);
/// For each of `shapes`, the joined strides that broadcast it to `result`.
std::vector<SizedStrides> broadcast_strides(const Dims& result, const std::vector<Dims>& shapes);

Sized<kernels::Lines> lines_along(const Dims& dims, size_t axis);

}  // namespace quantc::inline ops
