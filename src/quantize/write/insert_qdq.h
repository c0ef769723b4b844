#pragma once

#include "quantize/annotate/annotate.h"
#include "quantize/recipe.h"

namespace quantc::quantization {

/// Turns the annotated float graph into standard QDQ form: a QuantizeLinear and DequantizeLinear
/// pair at each point, and integer weights and biases behind a DequantizeLinear.
void insert_qdq(Graph& graph, const Annotation& annotation, const Ranges& ranges,
                const FittedLayers& fitted, const Scheme& scheme);

/// Takes out the rounding of activations, so that only the weights' is left.
void keep_activations_float(Graph& qdq);

}  // namespace quantc::quantization
