#pragma once

#include <unordered_set>

#include "passes/found_sizes.h"

namespace quantc::passes {

/// A value as the model has it, ahead of bounding.
struct RealValue {
  Dims dims;
  std::optional<Dims> elements;  ///< If it is short, and follows from shapes.
};

/// What the rules of bound_sizes() share.
struct Bounding {
  FoundSizes sizes;
  /// Indices that are not negative, and whose padding is 0.
  std::unordered_set<const Value*> plain_indices;
};

/// A node whose inputs are already held at their bounds.
struct BoundedNode {
  const Node& node;
  Builder& build;
  Bounding& state;
  const std::vector<RealValue>& inputs;
  const Dims& result;  ///< The first one's real dimensions.

  Value* count(const Dim& size) const { return state.sizes.count(build, size); }
  Dim bound(const Dim& size) const { return state.sizes.bound(size); }

  /// See ops::kTake.
  Value* take(Value* x, size_t axis, const Dim& first, const Dim& real, const Dim& length,
              Value* filler = nullptr, int64_t step = 1) const;
  /// With as much padding as `bounds` ask for.
  Value* padded_to(Value* x, const Dims& bounds) const;
  /// Of real dimensions `from`, as if broadcast to `to` along the axes that depend on the data.
  Value* aligned(Value* x, const Dims& from, const Dims& to) const;
  /// With `filler` in all the padding; with none, copies of the last real elements.
  Value* masked(Value* x, const Dims& real, Value* filler) const;
  /// A Reshape of the real part.
  Value* reshaped(Value* x, const Dims& from, const Dims& to) const;
};

/// The node's results at their bounds. It refuses a node that it has no rule for.
Values bounded_results(const BoundedNode& at);

}  // namespace quantc::passes
