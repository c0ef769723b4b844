#pragma once

#include <string_view>

#include "ir/signature.h"
#include "kernels/common/base.h"

// Follows open dimensions, and the arithmetic that models do on them, through the graph. Each node
// is looked at once, when its types are assigned.

namespace quantc::inline ops {

/// Shape arithmetic works on short lists; longer tensors wait for constant folding.
inline constexpr int kMostTraced = 64;

/// A short tensor that is given by formulas: its `elements`, of the type `to`, in that `shape`. It
/// reads nothing, and never appears in a file.
inline constexpr std::string_view kSizes = "quantc.Sizes";

/// Fills in the Trace of the node's results, whose types are set.
void trace_node(Node& node);

Dims dims_of(const Value* value);
/// For Operator::dims: an axis of a result whose size is found in the data.
inline Dim found_size(const Value* result, size_t axis) {
  return Dim::found(result->id() * kernels::kMaxRank + axis);
}
inline Dim count_of(const Value* value) { return product_of(dims_of(value)); }

/// With the names of the open axes. An output's is its formula.
Signature named_signature(const std::vector<Port>& ports);
/// The same, at a realized graph's usual shape.
Signature usual_inputs(const Graph& graph);
Signature usual_outputs(const Graph& graph);

/// The value if it is a constant or follows from dimensions that are known; otherwise null.
const Tensor* known_tensor(const Value* value);

/// The elements of a tensor of known shape, as far as they are known.
Dims elements_of(const Value* value);

/// The same elements as a tensor, with any number in place of those that are not known.
Tensor sample_of(const Value* value);

/// An absent one does.
inline bool follows_from_shapes(const Value* value) {
  return value == nullptr || value->constant() != nullptr || value->trace.from_shapes;
}

/// Refuses an input that decides a shape unless it will be constant once all shapes are bound.
/// `role` names it in the complaint.
void expect_independent_of_data(const Value* value, std::string_view role);

/// The elements of such an input, a short list of integers.
Dims shape_argument(const Value* value, std::string_view role);

/// NumPy's rule, for shapes that are known to broadcast.
Dims broadcast_dims(const Dims& a, const Dims& b);

/// Operator::dims for a result shaped as the first input.
Dims dims_as_input(const Node& node);

}  // namespace quantc::inline ops
