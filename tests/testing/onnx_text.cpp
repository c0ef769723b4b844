#include "testing/onnx_text.h"

#include <onnx/defs/parser.h>

#include <numeric>

#include "execute/float_engine.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "passes/bind_shapes.h"

namespace quantc::testing {

onnx::ModelProto onnx_from_text(int opset, const std::string& text) {
  const std::string whole = fmt::format(
      R"(<ir_version: 8, opset_import: ["" : {}, "com.microsoft" : 1]> test {})", opset, text);
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, whole.c_str());
  if (!status.IsOK()) throw std::runtime_error(status.ErrorMessage());
  return model;
}

Graph import_proto(const onnx::ModelProto& model) {
  return onnx_io::import_onnx(model.SerializeAsString(), "m.onnx").graph;
}

Tensors run_everywhere(const Graph& graph, const Tensors& inputs) {
  Graph simplified = graph.clone();
  run_all_passes(simplified);
  Tensors results =
      execute::make_float_engine(passes::bind_shapes(simplified, shapes_of(inputs)))->run(inputs);
  expect_close(run_plainly(graph, inputs), results);
  expect_close(
      run_plainly(onnx_io::import_onnx(onnx_io::export_onnx(simplified), "again.onnx").graph,
                  inputs),
      results);
  return results;
}

Tensor counting(const Shape& shape) {
  Tensor tensor({DType::kF32, shape});
  const auto values = tensor.mutable_values<float>();
  std::iota(values.begin(), values.end(), 1.0F);
  return tensor;
}

}  // namespace quantc::testing
