#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace quantc::onnx_io {

/// Makes the tensors `names` the graph's outputs. Returns whether that changed it; no names do not.
bool cut_at(const std::vector<std::string>& names, onnx::GraphProto& graph,
            const std::filesystem::path& path);

/// A line that says with which --outputs the graph would end ahead of the refused nodes. Empty if
/// there are none, or no layer would be left. `nodes` are in order.
std::string cut_advice(const onnx::GraphProto& graph,
                       const std::vector<const onnx::NodeProto*>& nodes,
                       const std::function<bool(const onnx::NodeProto&)>& is_refused);

}  // namespace quantc::onnx_io
