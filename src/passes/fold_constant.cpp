#include "passes/fold_constant.h"

#include "ops/fold.h"
#include "ops/operator.h"

namespace quantc::passes {

void fold_constant(Graph& graph, Dequantize dequantize) {
  for (Node* node : graph.node_list()) {
    assign_types(*node);
    if (node->op != "DequantizeLinear" || dequantize == Dequantize::kFold) try_fold(graph, *node);
  }
  graph.remove_unused();
}

}  // namespace quantc::passes
