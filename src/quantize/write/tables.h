#pragma once

#include "quantize/annotate/annotate.h"

namespace quantc::quantization {

/// Stores embedding tables as int8, with a scale for each row. The rows are gathered first and
/// scaled after, since some runtimes would dequantize the whole table in every run.
void quantize_tables(Graph& graph, const Annotation& annotation);

}  // namespace quantc::quantization
