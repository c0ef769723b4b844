#pragma once

#include <initializer_list>

#include "kernels/generic/strides.h"
#include "ops/operator.h"

namespace quantc {

/// Refuses a value of any other element type. An absent one passes.
void expect_dtype(const Value* value, std::initializer_list<DType> allowed);
/// Refuses a node with any input that is not float32.
void expect_float_inputs(const Node& node);
void expect_rank_at_least(const Value* value, int rank);

/// The shape rule of a float operator whose result is shaped as its first input.
Types infer_float_map(const Node& node);

/// Counts a negative axis from the end, and refuses one that is out of range.
size_t normalize_axis(int64_t axis, int rank);
/// A mask of `axes`. Refuses repeats.
std::vector<bool> axis_mask(const Ints& axes, int rank);

/// The elements of an integer input that must be constant. `role` names it in the complaint.
Ints constant_integers(const Value* value, std::string_view role);

/// NumPy's rule.
Shape broadcast(const Shape& a, const Shape& b);
/// Row-major element strides.
Ints dense_steps(const Shape& shape);
/// The strides that read a dense tensor of `shape` as if it had been broadcast to `rank`.
Ints broadcast_steps(const Shape& shape, size_t rank);
kernels::Strides make_strides(const Shape& extents, const Ints& steps);

/// The product of the known dimensions [begin, end).
int extent_of(const Shape& shape, size_t begin, size_t end);
inline int extent_of(const Shape& shape) { return extent_of(shape, 0, shape.size()); }

/// Moves an attribute that later became an input to that input.
void attribute_to_input(Graph& graph, Node& node, const std::string& name, size_t position);

/// Calls `body` with a zero of a type that has the size of `dtype`, for kernels that only copy.
template <class Body>
auto with_storage_type(DType dtype, Body&& body) {
  if (info(dtype).size == 1) return body(uint8_t{});
  if (dtype == DType::kF32) return body(float{});
  if (dtype == DType::kS32) return body(int32_t{});
  return body(int64_t{});
}

template <class T>
std::string_view cpp_name() {
  return info(dtype_of<T>()).cpp;
}

}  // namespace quantc
