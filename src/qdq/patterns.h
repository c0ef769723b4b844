#pragma once

#include <optional>

#include "ir/graph.h"

// Kinds of node that annotate and realize must agree on.

namespace quantc::qdq {

/// A constant, perhaps behind a DequantizeLinear and a reshape.
bool is_stored(const Value* value);
/// The elements of such a value.
std::optional<Tensor> stored_tensor(const Value* value);

/// Only moves or picks elements of its first input, or pads it with zeros, so it works on 8-bit
/// values as they are.
bool only_moves_values(const Node& node);

bool is_average_pool(const Node& node);
/// A linear or cubic Resize of a 1-D or 2-D image.
bool is_interpolation(const Node& node);
/// An Add, Sub or Mul.
bool is_arithmetic(const Node& node);
/// A pointwise node whose constants are single numbers: on quantized values, a run of these is a
/// table.
bool suits_a_table(const Node& node);

/// `operand` times or plus a constant that varies along one axis at most, and holds no mask.
struct AffineStep {
  Value* operand;
  Tensor constant;
  std::optional<size_t> axis;  ///< None for a single number.
};
std::optional<AffineStep> affine_step(const Node& node);

/// Whether `node` multiplies each channel along `axis` by a positive constant of its own.
bool scales_channels(const Node& node, size_t axis);
/// Those of a PRelu that has a constant for each entry of `axis`.
std::optional<std::vector<float>> channel_slopes(const Node& node, size_t axis);

/// Whether a layer's epilogue can apply such channel scales after `last`: its activation, or its
/// only clamp.
bool admits_channel_scales(const Node& last);

/// The Add that alone reads a layer's `result` and adds a tensor of the same shape, if any.
Node* residual_add_after(const Value* result);

/// The Add that alone reads a layer's `result` and adds a constant per channel, if any. The
/// constant may still be behind a DequantizeLinear.
Node* bias_add_after(const Value* result, size_t channel_axis);

}  // namespace quantc::qdq
