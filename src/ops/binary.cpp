#include "ops/binary.h"

namespace quantc::inline ops {

Shape broadcast_of_inputs(const Node& node) {
  Shape shape;
  for (const Value* input : node.inputs()) shape = broadcast(shape, input->shape());
  return shape;
}

Sized<kernels::BinaryParams> binary_params(const Node& node) {
  const auto strides =
      broadcast_strides(dims_of(node.output()), {dims_of(node.input(0)), dims_of(node.input(1))});
  return Sized<kernels::BinaryParams>::of(strides[0], strides[1]);
}

}  // namespace quantc::inline ops
