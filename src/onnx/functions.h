#pragma once

#include <onnx/onnx_pb.h>

namespace quantc::onnx_io {

/// In a model's graph, and again from its functions.
inline constexpr int kMostNodes = 200'000;

/// Replaces each call of one of the model's own functions by the function's body, in subgraphs too.
/// Also names every node: ONNX needs no names, but messages and --keep-float do.
void inline_functions(onnx::ModelProto& model);

}  // namespace quantc::onnx_io
