#include "quantize/write/tables.h"

#include "ops/builder.h"
#include "quantize/write/weights.h"

namespace quantc::quantization {

void quantize_tables(Graph& graph, const Annotation& annotation) {
  std::map<const Value*, std::array<Value*, 2>> stored;
  for (Node* node : annotation.look_ups) {
    Builder build(graph, *node);
    const Value* table = node->input(0);
    if (!stored.contains(table)) {
      const QuantizedWeights rows =
          quantize_weights(Filters(*table->constant(), 0, {}, Scheme()), {}, {}, 1, Scheme());
      stored[table] = {
          build.constant(rows.integers, "codes"),
          build.constant(Tensor::of({std::ssize(rows.scales), 1}, rows.scales), "scales")};
    }
    const auto gathered = [&](size_t part) {
      return build.add("Gather", {stored[table].at(part), node->input(1)});
    };
    Value* codes = build.cast(gathered(0), DType::kF32);
    graph.supersede(node->output(), build.add("Mul", {codes, gathered(1)}));
  }
  graph.remove_unused();
}

}  // namespace quantc::quantization
