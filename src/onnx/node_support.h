#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

namespace quantc::onnx_io {

inline bool is_standard_domain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// As the graph names operators: "Relu", or "com.microsoft.QGemm".
std::string qualified_name(const std::string& domain, const std::string& name);

bool is_supported(const onnx::NodeProto& node);

/// If we lack an operator of `nodes`, lists all such in the model and its branches, at once.
void refuse_unknown_operators(const std::vector<const onnx::NodeProto*>& nodes,
                              const onnx::GraphProto& main_graph,
                              const std::vector<const onnx::NodeProto*>& whole_model);

}  // namespace quantc::onnx_io
