#pragma once

#include <optional>

#include "ops/clamp.h"
#include "ops/integer.h"
#include "quantize/scheme.h"

// Reads the QuantizeLinear and DequantizeLinear nodes around an operator.

namespace quantc {

/// The grid of a Q or DQ node, if it is 8-bit, constant and the same for the whole tensor.
std::optional<Quantization> per_tensor_grid(const Node& node);

struct Codes {
  Value* value;
  Quantization grid;
};

/// The 8-bit tensor that `value` is dequantized from, if any.
std::optional<Codes> codes_behind(const Value* value);

/// Where a float result ends up after the clamps and the QuantizeLinear that alone read it.
struct Ending {
  Node* last = nullptr;  ///< The last of those nodes; null if there is none.
  float scale = 1;       ///< 1 if the result stays float.
  OutputFormat format;
};

Ending follow_to_end(const Value* result);

/// Clamping and then quantizing, as one clamp of the steps.
OutputFormat quantized_format(const Quantization& grid, ClampBounds bounds);

}  // namespace quantc
