#pragma once

#include <filesystem>
#include <string>

#include "ir/tensor.h"

namespace quantc {

/// Reads NumPy's .npy format. float64, NumPy's default, comes down to float32.
Tensor parse_npy(std::string_view bytes);
std::string to_npy(const Tensor& tensor);

/// A .npy or .pb file.
Tensor read_tensor_file(const std::filesystem::path& path);
/// Those, or a .npz file.
bool is_tensor_file(const std::filesystem::path& path);

}  // namespace quantc
