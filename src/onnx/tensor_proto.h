#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "ir/tensor.h"
#include "support/hash.h"

namespace quantc {

/// Reads the tensor, from a file below `folder` if its data is external. That data is added to
/// `fingerprint`, which otherwise covers only the model file.
Tensor from_proto(const onnx::TensorProto& proto, const std::filesystem::path& folder,
                  Fingerprint& fingerprint);

void to_proto(const Tensor& tensor, onnx::TensorProto& proto);

}  // namespace quantc
