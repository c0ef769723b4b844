#include "ops/binary.h"

namespace quantc::inline ops {

Shape broadcast_of_inputs(const Node& node) {
  Shape shape;
  for (const Value* input : node.inputs()) shape = broadcast(shape, input->shape());
  return shape;
}

kernels::BinaryParams binary_params(const Node& node) {
  const auto strides =
      broadcast_strides(node.output()->shape(), {node.input(0)->shape(), node.input(1)->shape()});
  return {strides[0], strides[1]};
}

}  // namespace quantc::inline ops
