#pragma once

#include "ir/graph.h"

namespace quantc::inline ops {

/// Replaces the node's results by constants if they can be computed now, and returns those.
/// The node stays behind, unused.
Values try_fold(Graph& graph, Node& node);

/// The result of one operator on these tensors.
Tensor evaluate_once(const std::string& op, const Tensors& inputs, Attributes attributes = {});

}  // namespace quantc::inline ops
