#pragma once

#include <string>

#include "ir/graph.h"

namespace quantc::onnx_io {

/// The bytes of an ONNX file for a graph of standard operators, passed by ONNX's own checker. The
/// same graph always gives the same bytes.
std::string export_onnx(const Graph& graph);

}  // namespace quantc::onnx_io
