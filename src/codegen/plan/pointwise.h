#pragma once

#include <functional>

#include "ops/kernel_call.h"
#include "qdq/operands.h"

namespace quantc::codegen {

/// Float operators that work element by element on one shape, as a small program. Only its last
/// node's result is stored.
struct PointwiseChain {
  struct Source {
    const Value* value;
    std::optional<qdq::Quantization> qparams = {};  ///< If it is dequantized as it is read.
    std::optional<size_t> axis = {};  ///< If it is a list with a term for each entry of that.
  };
  /// The sources are the first values, and each operation adds one.
  struct Operation {
    std::string function;
    std::vector<size_t> operands;
    float alpha = 0;
    float beta = 0;
  };

  std::vector<Source> sources;
  std::vector<Operation> operations;

  static PointwiseChain of(std::span<const Node* const> nodes);
};

/// The nodes of each, in the graph's order, from among those that are not `taken`. A result that is
/// only rounded, in several ways, is worked out for each.
std::vector<std::vector<const Node*>> pointwise_chains(
    const Graph& graph, const std::function<bool(const Node*)>& is_taken);

}  // namespace quantc::codegen
