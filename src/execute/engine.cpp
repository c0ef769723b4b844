#include "execute/engine.h"

namespace quantc::execute {

Tensor leading_part(const Tensor& bounded, Shape shape) {
  const TensorType type{bounded.dtype(), std::move(shape)};
  return {type, bounded.bytes().substr(0, type.bytes())};
}

Tensors at_found_sizes(const Graph& graph, Tensors outputs) {
  const size_t own = outputs.size() - graph.bounded.size();
  for (size_t i = 0; i < graph.bounded.size(); ++i) {
    Tensor& output = outputs[graph.bounded[i].output];
    output = leading_part(output, outputs[own + i].as_vector<int64_t>());
  }
  outputs.resize(own);
  return outputs;
}

}  // namespace quantc::execute
