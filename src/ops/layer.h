#pragma once

#include <optional>

#include "ir/graph.h"

namespace quantc {

/// A Conv, a Gemm, or a MatMul by a matrix, seen as data times weights. Inputs are data, weights
/// and, for Conv and Gemm, an optional bias.
struct LayerAxes {
  size_t data_channels;    ///< The data's axis that is summed over.
  size_t output_channels;  ///< The result's axis that has an entry per filter.
  size_t weight_inputs;
  size_t weight_outputs;
};

/// None for other nodes, and for a Gemm that transposes its data or scales its terms.
std::optional<LayerAxes> layer_axes(const Node& node);

/// Whether a tensor of `shape`, broadcast against one of `rank`, adds no axis and varies along
/// `axis` at most: a channel vector, or a single number.
bool varies_only_along(const Shape& shape, int rank, size_t axis);

/// The elements of such a float tensor, one for each of `channels`.
std::vector<float> per_channel(const Tensor& tensor, int64_t channels);

/// The operand of a two-input node that is not `operand`.
inline Value* other_input(const Node& node, const Value* operand) {
  return node.input(node.input(0) == operand ? 1 : 0);
}

}  // namespace quantc
