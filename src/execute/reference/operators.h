#pragma once

#include "ops/integer.h"

// The operators of ops/integer.h as plain loops in ONNX's layout. They share no code with the
// integer kernels: they are what those are checked against.

namespace quantc::reference {

using Operands = std::vector<const Tensor*>;

Tensor evaluate_integer(const Node& node, const Operands& inputs);

Tensor layer(const Node& node, const Operands& inputs);
Tensor matmul(const Node& node, const Operands& inputs);
Tensor combine(const Node& node, const Operands& inputs);
Tensor affine(const Node& node, const Operands& inputs);
Tensor look_up(const Node& node, const Operands& inputs);
Tensor look_up_pixels(const Node& node, const Operands& inputs);
Tensor quantize(const Node& node, const Operands& inputs);
Tensor average_pool(const Node& node, const Operands& inputs);
Tensor resize(const Node& node, const Operands& inputs);
Tensor softmax(const Node& node, const Operands& inputs);
Tensor layer_norm(const Node& node, const Operands& inputs);

/// Quantized values less their zero point.
std::vector<int32_t> centred(const Tensor& quantized, int64_t zero_point);
/// Quantized values counted from the least of their type.
std::vector<int32_t> from_least(const Tensor& quantized);
/// The step from one entry of the node's `axis` to the next.
size_t elements_within_axis(const Node& node);
float two_to(float exponent);
/// Applies the node's OutputFormat. A layer's `output_terms` each serve `run` adjacent values.
Tensor store(const Node& node, std::vector<float> values, std::span<const float> output_terms = {},
             size_t run = 1);

}  // namespace quantc::reference
