#pragma once

#include "quantize/annotate.h"
#include "quantize/recipe.h"

namespace quantc {

/// Turns the annotated float graph into standard QDQ form: a QuantizeLinear and DequantizeLinear
/// pair at each point, and integer weights and biases behind a DequantizeLinear.
void insert_qdq(Graph& graph, const Annotation& annotation, const Ranges& ranges,
                const FittedLayers& fitted, const Scheme& scheme);

}  // namespace quantc
