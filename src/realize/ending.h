#pragma once

#include <optional>

#include "ops/clamp.h"
#include "ops/integer.h"
#include "qdq/epilogue.h"
#include "qdq/operands.h"

// Turns the nodes that an operator's epilogue absorbs into its terms.

namespace quantc::realize {

/// Each channel's value becomes value * factor + addend.
struct Affine {
  std::vector<double> factors;
  std::vector<double> addends;

  /// Takes in these nodes of arithmetic with a constant.
  void absorb(const std::vector<const Node*>& nodes);
};

/// Where a node's result ends up after its epilogue and the QuantizeLinear that alone reads that.
struct Ending {
  Node* last;       ///< The last of those nodes, or the node itself.
  float scale = 1;  ///< The unit to compute in: 1 for a float result, and ahead of an activation.
  OutputFormat format = {};
  std::vector<const Node*> affine = {};
  std::optional<qdq::QuantizedValue> residual = {};
  const Node* slopes = nullptr;  ///< A PRelu.
  Node* channel_scales =
      nullptr;  ///< Reads `last`. Only a layer that can round after it takes it in.

  /// `values` in that unit; none if one is so large that the epilogue could overflow.
  std::optional<std::vector<float>> in_steps(const std::vector<double>& values) const;
};

Ending follow_to_end(Node& node, qdq::Epilogue epilogue = qdq::Epilogue::of_others(),
                     bool rounds = true);

/// The bounds of `first` and then `second`, as one clamp.
ClampBounds in_sequence(ClampBounds first, ClampBounds second);

/// Clamping and then quantizing, as one clamp of the steps.
OutputFormat quantized_format(const qdq::Quantization& qparams, ClampBounds bounds);

}  // namespace quantc::realize
