#pragma once

#include <optional>

#include "ir/graph.h"

namespace quantc::inline ops {

/// A Conv, a ConvTranspose, a Gemm, or a MatMul by a matrix, seen as data times weights. Inputs are
/// data, weights and, except for MatMul, an optional bias.
struct LayerAxes {
  size_t data_channels;    ///< The data's axis that is summed over.
  size_t output_channels;  ///< The result's axis that has an entry per filter.
  size_t weight_inputs;
  size_t weight_outputs;  ///< A ConvTranspose has the filters of only one group there.
};

/// None for other nodes, and for a Gemm that transposes its data or scales its terms.
std::optional<LayerAxes> layer_axes(const Node& node);

/// Whether a tensor of `shape`, broadcast against one of `rank`, adds no axis and varies along
/// `axis` at most: a channel vector, or a single number.
bool varies_only_along(const Shape& shape, int rank, size_t axis);

/// The elements of such a tensor, repeated to give one for each of `channels`.
template <class T = float>
std::vector<T> per_channel(const Tensor& tensor, int64_t channels) {
  std::vector<T> values = tensor.as_vector<T>();
  for (size_t i = 0; std::ssize(values) < channels; ++i) values.push_back(T{values.at(i)});
  return values;
}

/// The operand of a two-input node that is not `operand`.
inline Value* other_input(const Node& node, const Value* operand) {
  return node.input(node.input(0) == operand ? 1 : 0);
}

}  // namespace quantc::inline ops
