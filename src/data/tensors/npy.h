#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ir/tensor.h"

namespace quantc::data {

/// Reads NumPy's .npy format. float64, NumPy's default, comes down to float32.
Tensor parse_npy(std::string_view bytes);
std::string to_npy(const Tensor& tensor);

inline constexpr size_t kMostHeaderBytes = 4096;
/// From a file's first kMostHeaderBytes.
Shape npy_shape(std::string_view start);

/// Whether to_npy() wrote it. NumPy leaves no space at the end of a shape.
bool is_own_npy(const std::filesystem::path& path);

/// One row of a .npy file, as a batch of one. None in Fortran's order, where rows are scattered.
std::optional<Tensor> read_npy_row(const std::filesystem::path& path, int64_t row);

Shape tensor_file_shape(const std::filesystem::path& path);
/// A .npy or .pb file.
Tensor read_tensor_file(const std::filesystem::path& path);
/// Those, or a .npz file.
bool is_tensor_file(const std::filesystem::path& path);

}  // namespace quantc::data
