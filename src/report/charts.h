#pragma once

#include "quantc/summary.h"
#include "quantize/analysis/rounded_tensors.h"
#include "report/html.h"

// Inline SVG, coloured by the report's style sheet.

namespace quantc::report {

/// Each layer's own and accumulated error in graph order, over its share of the outputs' error.
Html layer_chart(std::vector<LayerError> layers);

/// A histogram on a logarithmic scale, with the range that the quantized values cover drawn in.
Html tensor_chart(const quantization::RoundedTensor& tensor);

}  // namespace quantc::report
