#pragma once

#include "ir/graph.h"

namespace quantc::quantization {

/// Writes each Swish and HardSwish between 8-bit tensors as its input times an 8-bit gate. ONNX
/// Runtime has no integer form of either, but has one of Sigmoid, Add and Mul. Where annotate
/// fused a HardSwish with its convolution, a twin of that gives it channel scales.
void spell_out_integer_gates(Graph& graph);

}  // namespace quantc::quantization
