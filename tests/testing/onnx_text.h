#pragma once

#include <onnx/onnx_pb.h>

#include "testing/graphs.h"

namespace quantc::testing {

/// A model from a graph in ONNX's own text syntax, which functions may follow. For files in forms
/// that our exporter never writes.
onnx::ModelProto onnx_from_text(int opset, const std::string& text);

Graph import_proto(const onnx::ModelProto& model);
inline Graph import_text(int opset, const std::string& text) {
  return import_proto(onnx_from_text(opset, text));
}

/// The float engine's results, after every pass. The portable kernels must agree, with no pass,
/// and so must the file that we would write.
Tensors run_everywhere(const Graph& graph, const Tensors& inputs);

/// The first result of run_everywhere(), as numbers.
inline std::vector<float> first_result(const Graph& graph, const Tensors& inputs) {
  return run_everywhere(graph, inputs).at(0).as_vector<float>();
}

/// 1, 2, 3, ... in this shape.
Tensor counting(const Shape& shape);

inline auto are_near(const std::vector<float>& values, float tolerance = 1e-5F) {
  return ::testing::Pointwise(::testing::FloatNear(tolerance), values);
}

}  // namespace quantc::testing
