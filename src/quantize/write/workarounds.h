#pragma once

#include "ir/graph.h"

// Changes to a QDQ graph that keep its values, for forms on which a runtime fails.

namespace quantc::quantization {

/// ONNX Runtime moves its channels-last layout from int8 convolutions on through a Resize, and then
/// cannot run a cubic one. So each of those gets its image as a batch of single planes. Every file
/// has this, as it must run anywhere; `simplify` undoes it.
void work_around_onnxruntime(Graph& graph);

/// OpenVINO gives a strided 1x1 convolution with padding the wrong size, and pads an average with
/// a quantized 0 rather than with the zero point. It crashes where a pointwise node reads a
/// Concat's rounded result, so that reads the parts, which have the same scale and zero point.
void work_around_openvino(Graph& graph);

}  // namespace quantc::quantization
