#pragma once

#include <functional>

#include "ir/graph.h"

namespace quantc::inline ops {

struct SliceAxis {
  Dim first = 0;
  Dim step = 1;
  Dim length;
};

/// What a Slice takes along each axis of an input of `dims`. `argument` gives the elements of its
/// starts, ends or steps.
std::vector<SliceAxis> slice_axes(const Node& node, const Dims& dims,
                                  const std::function<Dims(const Value*)>& argument);

}  // namespace quantc::inline ops
