#pragma once

#include <optional>
#include <string>

#include "ir/graph.h"

namespace quantc {

/// Rewrites a Conv, Gemm or MatMul on dequantized operands, with its epilogue, as one integer
/// layer. Returns why not, if it cannot. The nodes that it replaces are left unused.
std::optional<std::string> realize_layer(Graph& graph, Node& node);

/// Puts an integer node, named after `origin`, in the place of `last` and all that only led to it.
void replace_with_integer(Graph& graph, const Node& origin, Node& last, std::string_view op,
                          const Values& inputs, Attributes attributes);

}  // namespace quantc
