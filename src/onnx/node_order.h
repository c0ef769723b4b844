#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

namespace quantc {

/// The nodes that the outputs depend on, each after those that it reads from, and otherwise in the
/// file's order. Refuses cycles, names that nothing defines and names defined twice.
std::vector<const onnx::NodeProto*> needed_nodes_in_order(const onnx::GraphProto& graph);

}  // namespace quantc
