#pragma once

#include <onnx/onnx_pb.h>

#include <string_view>
#include <vector>

namespace quantc::onnx_io {

/// The node's inputs, and what its subgraphs read from outside themselves.
std::vector<std::string_view> names_read(const onnx::NodeProto& node);

/// The nodes that the outputs depend on, each after those that it reads from, and otherwise in the
/// file's order. Refuses cycles, names that nothing defines and names defined twice. A subgraph may
/// read names that it does not define: the graph around it has checked those.
std::vector<const onnx::NodeProto*> needed_nodes_in_order(const onnx::GraphProto& graph,
                                                          bool is_subgraph);

}  // namespace quantc::onnx_io
