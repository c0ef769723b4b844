#pragma once

#include "ir/signature.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "testing/graphs.h"

namespace quantc::testing {

/// What a user would load from the file.
inline Graph through_a_file(const Graph& graph) {
  Graph loaded = onnx_io::import_onnx(onnx_io::export_onnx(graph), "q.onnx").graph;
  run_all_passes(loaded);
  return loaded;
}

/// Of the QDQ graph's worst float output, once it is realized.
inline double worst_db(const Graph& qdq, const Graph& source, const Tensors& inputs) {
  const Tensors expected = run_plainly(source, inputs);
  const Tensors actual = run_plainly(realized(through_a_file(qdq)), inputs);
  double worst = INFINITY;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (expected[i].dtype() == DType::kF32)
      worst = std::min(worst, sqnr_db(actual[i], expected[i]));
  }
  return worst;
}

/// The same on one of the calibration samples.
inline double fidelity_db(const Graph& graph, const QuantizationOptions& options = {}) {
  return worst_db(quantized(graph, options), graph, random_inputs(graph));
}

}  // namespace quantc::testing
