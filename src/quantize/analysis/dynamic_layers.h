#pragma once

#include "ir/graph.h"

namespace quantc::quantization {

/// Spells each MatMulInteger of `rounded` as a MatMul of dequantized operands and, if there is any,
/// each Gemm of `exact` as a MatMul too, so that the layers pair off.
void spell_out_dynamic_layers(Graph& exact, Graph& rounded);

}  // namespace quantc::quantization
