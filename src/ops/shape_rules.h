#pragma once

#include <initializer_list>

#include "ops/operator.h"
#include "ops/strides.h"
#include "ops/trace.h"

namespace quantc::inline ops {

/// Refuses a value of any other element type. An absent one passes.
void expect_dtype(const Value* value, std::initializer_list<DType> allowed);
/// Refuses a node with any input that is not float32.
void expect_float_inputs(const Node& node);
/// Refuses bool and float16.
void expect_numeric(const Value* value);
/// Refuses a value that does not hold exactly one element. An absent one passes.
void expect_single(const Value* value);
/// Refuses a value that would add to `shape` if broadcast against it. An absent one passes.
void expect_broadcasts_to(const Value* value, const Shape& shape);
/// The position in `choices` of a string attribute, whose default is the first.
int choice_of(const Node& node, const char* attribute,
              std::initializer_list<std::string_view> choices);
void expect_rank_at_least(const Value* value, int rank);

/// The shape rule of a float operator whose result is shaped as its first input.
Types infer_float_map(const Node& node);

/// The shape rule of an operator that keeps its first input's element type.
template <Dims (*Rule)(const Node&)>
Types infer_from_dims(const Node& node) {
  return {{node.input(0)->dtype(), shape_of(Rule(node))}};
}

/// Counts a negative axis from the end, and refuses one that is out of range.
size_t normalize_axis(int64_t axis, int rank);
/// A mask of `axes`. Refuses repeats.
std::vector<bool> axis_mask(const Ints& axes, int rank);

/// The elements of an integer input that must be constant. `role` names it in the complaint.
Ints constant_integers(const Value* value, std::string_view role);

/// NumPy's rule.
Shape broadcast(const Shape& a, const Shape& b);
/// A library broadcasts only along axes that are 1 at every shape.
void require_broadcast(const Dims& a, const Dims& b, Conditions& conditions);
/// Of all the node's inputs with each other.
void require_broadcast(const Node& node, Conditions& conditions);

/// Moves an attribute that later became an input to that input.
void attribute_to_input(Graph& graph, Node& node, const std::string& name, size_t position);

/// For an `upgrade`: the node becomes another operator.
void turn_into(Node& node, std::string op, const Values& inputs, Attributes attributes = {});

/// A list with an entry for each of `axes` as one with an entry for each axis of `defaults`, also a
/// list. With `halves` 2, each holds all the beginnings and then all the ends.
Value* spread_over_axes(Builder& build, Value* given, const Ints& axes, Value* defaults,
                        int halves = 1);

/// Calls `body` with a zero of the type that kernels compute `dtype` in; bool counts as uint8.
template <class Body>
auto with_numeric_type(DType dtype, Body&& body) {
  if (dtype == DType::kF32) return body(float{});
  if (dtype == DType::kS8) return body(int8_t{});
  if (dtype == DType::kS32) return body(int32_t{});
  if (dtype == DType::kS64) return body(int64_t{});
  return body(uint8_t{});
}

/// Calls `body` with a zero of float, or of the type of quantized values that `dtype` is.
template <class Body>
auto with_float_or_codes(DType dtype, Body&& body) {
  if (dtype == DType::kU8) return body(uint8_t{});
  if (dtype == DType::kS8) return body(int8_t{});
  if (dtype == DType::kU16) return body(uint16_t{});
  return body(float{});
}

/// Calls `body` with a zero of a type that has the size of `dtype`, for kernels that only copy.
template <class Body>
auto with_storage_type(DType dtype, Body&& body) {
  if (info(dtype).size == 1) return body(uint8_t{});
  if (dtype == DType::kF32) return body(float{});
  if (dtype == DType::kS32) return body(int32_t{});
  if (dtype == DType::kU16) return body(uint16_t{});
  if (dtype == DType::kF16) fail_internal("a float16 tensor away from the model's ports");
  return body(int64_t{});
}

template <class T>
std::string_view cpp_name() {
  return info(dtype_of<T>()).cpp;
}

}  // namespace quantc::inline ops
