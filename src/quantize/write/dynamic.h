#pragma once

#include "quantize/annotate/annotate.h"

namespace quantc::quantization {

/// Gives the annotated dense layers int8 weights, and data that is quantized at run time:
/// DynamicQuantizeLinear, MatMulInteger, Cast, Mul by both scales, and any bias in float.
/// Convolutions stay float, and are taken out of the annotation.
void quantize_dynamically(Graph& graph, Annotation& annotation, const Scheme& scheme);

}  // namespace quantc::quantization
