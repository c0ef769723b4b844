#pragma once

#include "ir/graph.h"

namespace quantc {

/// One of the operators in ops/integer.h, as plain loops in ONNX's layout. This shares no code
/// with the integer kernels: it is what they are checked against.
Tensor evaluate_integer(const Node& node, const std::vector<const Tensor*>& inputs);

}  // namespace quantc
