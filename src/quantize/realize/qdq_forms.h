#pragma once

#include <optional>

#include "ops/clamp.h"
#include "ops/integer.h"
#include "quantize/scheme.h"

// Reads the nodes around an operator: those that dequantize its inputs, and those that its
// epilogue can absorb.

namespace quantc {

/// The grid of a Q or DQ node, if it is 8-bit, constant and the same for the whole tensor.
std::optional<Quantization> per_tensor_grid(const Node& node);

/// The same for one whose scales may differ along an axis, while its zero points do not. The grid
/// has the first scale.
std::optional<Quantization> grid_with_one_zero_point(const Node& node);

struct Codes {
  Value* value;
  Quantization grid;
};

/// The 8-bit tensor that `value` is dequantized from, if any.
std::optional<Codes> codes_behind(const Value* value);

/// Each channel's value becomes value * factor + addend.
struct Affine {
  Node* last;  ///< Of the nodes that it stands for.
  std::vector<double> factors;
  std::vector<double> addends;

  static Affine identity(Node& last, size_t channels) {
    return {&last, std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
  }
  /// Takes in `node`, if it is arithmetic with a constant along `axis`.
  bool absorb(Node& node, size_t axis);
  /// Takes in all such nodes that alone read the result.
  void follow(size_t axis);
};

/// Where a node's result ends up after the activation, the clamps and the QuantizeLinear that
/// alone read it.
struct Ending {
  Node* last;       ///< The last of those nodes, or the node itself.
  float scale = 1;  ///< The unit to compute in: 1 for a float result, and ahead of an activation.
  OutputFormat format = {};

  /// `values` in that unit; none if one is so large that the epilogue could overflow.
  std::optional<std::vector<float>> in_steps(const std::vector<double>& values) const;
};

enum class Absorb { kAll, kNoActivation, kNoRounding };
Ending follow_to_end(Node& node, Absorb absorb = Absorb::kAll);

/// The bounds of `first` and then `second`, as one clamp.
ClampBounds in_sequence(ClampBounds first, ClampBounds second);

/// Clamping and then quantizing, as one clamp of the steps.
OutputFormat quantized_format(const Quantization& grid, ClampBounds bounds);

}  // namespace quantc
