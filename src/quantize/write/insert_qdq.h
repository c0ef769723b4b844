#pragma once

#include "quantize/annotate/annotate.h"
#include "quantize/recipe.h"

namespace quantc::quantization {

/// One for each point. A group's range covers all its observed members.
std::vector<qdq::Quantization> choose_qparams(const Annotation& annotation, const Ranges& ranges,
                                              const Scheme& scheme);

/// Turns the annotated float graph into standard QDQ form: a QuantizeLinear and DequantizeLinear
/// pair at each point, and integer weights and biases behind a DequantizeLinear.
void insert_qdq(Graph& graph, const Annotation& annotation, const Ranges& ranges,
                const FittedLayers& fitted, const Scheme& scheme);

/// Takes out the rounding of activations, but for the tensors so named.
void keep_activations_float(Graph& qdq, const std::set<std::string>& but = {});

}  // namespace quantc::quantization
