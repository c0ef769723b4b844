#pragma once

#include "ir/graph.h"

namespace quantc::tasks {

/// How much each of a detector's cells counts in one feed: its score in the float model. Otherwise
/// thousands of background cells would hide the error of the few that give boxes.
struct Emphasis {
  Tensor weights = {};  ///< [batch, cells]; with none, all count alike.

  /// Scales the values of a tensor that has those cells, so that their squares are weighted.
  void apply(const Shape& shape, std::vector<float>& values) const;
  /// What that does to the mean square.
  double mean_for(const Shape& shape) const;
  /// None if the tensor lacks those cells.
  std::optional<size_t> axis_in(const Shape& shape) const;
};

/// One for each feed, by the graph's `quantc.task`. `scores` are the graph's outputs or, if it
/// chooses its boxes itself, what it chooses them by.
std::vector<Emphasis> emphasis_for(const Graph& graph, std::span<const Tensors> feeds,
                                   std::span<const Tensors> scores);

}  // namespace quantc::tasks
