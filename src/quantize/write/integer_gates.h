#pragma once

#include "ir/graph.h"

namespace quantc::quantization {

/// A twin's result reaches so many times as far below zero as the HardSwish's: that is least at an
/// eighth of where its gate shuts.
inline constexpr float kTwinReach = 8;

/// Writes each Swish and HardSwish between 8-bit tensors as its input times an 8-bit gate. ONNX
/// Runtime has no integer form of either, but has one of Sigmoid, Add and Mul. Where annotate
/// fused a HardSwish with its convolution, a twin of that gives it channel scales.
void spell_out_integer_gates(Graph& graph);

}  // namespace quantc::quantization
