#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "ir/tensor.h"
#include "support/hash.h"

namespace quantc::onnx_io {

/// Reads the tensor, from a file below `folder` if its data is external. That data is added to
/// `fingerprint`, which otherwise covers only the model file. float64 and bfloat16 become float32.
Tensor from_proto(const onnx::TensorProto& proto, const std::filesystem::path& folder,
                  Fingerprint& fingerprint);

/// float16 as float32, and any other type as it is.
Tensor widened(Tensor tensor);

void to_proto(const Tensor& tensor, onnx::TensorProto& proto);

}  // namespace quantc::onnx_io
