#pragma once

#include "ir/graph.h"

namespace quantc::passes {

/// Whether DequantizeLinear on stored integers is multiplied out. Only an engine that simulates a
/// QDQ graph in float wants that: it would erase the quantized weights.
enum class Dequantize { kKeep, kFold };

/// Computes every node whose inputs are constants, and every Shape that is known. Types are
/// inferred again on the way, since a folded shape can settle dimensions further down.
void fold_constant(Graph& graph, Dequantize dequantize = Dequantize::kKeep);

}  // namespace quantc::passes
