#pragma once

#include <filesystem>

#include "ir/tensor.h"

namespace quantc::onnx_io {

/// Reads a serialized TensorProto (.pb), as in ONNX's test data.
Tensor read_tensor_proto(const std::filesystem::path& path);

}  // namespace quantc::onnx_io
