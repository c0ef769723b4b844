#include "data/tensors/npy.h"

#include <cstring>

#include "data/tensors/npz.h"
#include "kernels/common/base.h"
#include "onnx/tensor_file.h"
#include "ops/fold.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::data {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kVersionBytes = 2;

[[noreturn]] void fail_header() { fail_input("it is not a .npy file, or it is cut short"); }

/// Removes the header from `bytes` and returns its text, a Python dict.
std::string_view take_header(std::string_view& bytes) {
  constexpr size_t kPrefix = kMagic.size() + kVersionBytes;
  if (!bytes.starts_with(kMagic) || bytes.size() < kPrefix + 4) fail_header();
  const size_t length_bytes = bytes[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &bytes[kPrefix], length_bytes);
  bytes.remove_prefix(kPrefix + length_bytes);
  if (length > bytes.size()) fail_header();
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return header;
}

/// The text between `open` and `close` in the value of `key`.
std::string_view field(std::string_view header, std::string_view key, char open,
                       std::string_view close) {
  const size_t name = header.find(key);
  const size_t begin = header.find(open, name == std::string_view::npos ? name : name + key.size());
  const size_t end =
      begin == std::string_view::npos ? begin : header.find_first_of(close, begin + 1);
  if (end == std::string_view::npos) fail_header();
  return trim(header.substr(begin + 1, end - begin - 1));
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string& part : split(text, ',')) {
    if (trim(part).empty()) continue;
    const auto extent = parse_number<int64_t>(trim(part));
    if (!extent || *extent < 0) fail_header();
    shape.push_back(*extent);
  }
  return shape;
}

Tensor parse_elements(std::string_view descr, const Shape& shape, std::string_view bytes) {
  if (descr == "<f8" && bytes.size() % sizeof(double) == 0) {
    std::vector<double> doubles(bytes.size() / sizeof(double));
    std::ranges::copy(bytes, reinterpret_cast<char*>(doubles.data()));
    return Tensor::of<float>(shape, {doubles.begin(), doubles.end()});
  }
  for (const DTypeInfo& entry : all_dtypes()) {
    if ((descr.starts_with('<') || descr.starts_with('|')) && descr.substr(1) == entry.numpy)
      return {{entry.dtype, shape}, bytes};
  }
  fail_input("its element type {} is not supported; save it with astype('float32')", quote(descr));
}

/// The file's first bytes, with all of the header.
std::string start_of(const fs::path& path) { return read_file_part(path, 0, kMostHeaderBytes); }

}  // namespace

Shape npy_shape(std::string_view start) {
  return parse_shape(field(take_header(start), "'shape'", '(', ")"));
}

Shape tensor_file_shape(const fs::path& path) {
  if (extension_of(path) == ".pb") return onnx_io::read_tensor_proto(path).shape();
  const std::string start = start_of(path);
  return concerning(path.string(), [&] {
    refuse_lfs_pointer(start);
    return npy_shape(start);
  });
}

std::optional<Tensor> read_npy_row(const fs::path& path, int64_t row) {
  const std::string start = start_of(path);
  return concerning(path.string(), [&]() -> std::optional<Tensor> {
    std::string_view rest = start;
    const std::string_view header = take_header(rest);
    if (field(header, "'fortran_order'", ':', ",}") == "True") return std::nullopt;
    Shape shape = npy_shape(start);
    const size_t first = start.size() - rest.size();
    const size_t bytes = (fs::file_size(path) - first) / std::exchange(shape.at(0), 1);
    return parse_elements(field(header, "'descr'", '\'', "'"), shape,
                          read_file_part(path, first + row * bytes, bytes));
  });
}

bool is_own_npy(const fs::path& path) {
  constexpr size_t kOwnHeaderBytes = 256;
  return read_file_part(path, 0, kOwnHeaderBytes).find(" ), }") != std::string::npos;
}

Tensor parse_npy(std::string_view bytes) {
  const std::string_view header = take_header(bytes);
  const std::string_view descr = field(header, "'descr'", '\'', "'");
  Shape shape = parse_shape(field(header, "'shape'", '(', ")"));
  if (field(header, "'fortran_order'", ':', ",}") != "True")
    return parse_elements(descr, shape, bytes);
  std::ranges::reverse(shape);
  return evaluate_once("Transpose", {parse_elements(descr, shape, bytes)});
}

std::string to_npy(const Tensor& tensor) {
  constexpr size_t kAlignment = 64;
  const DTypeInfo& dtype = info(tensor.dtype());
  std::string shape = tensor.shape().empty() ? " " : "";
  for (const int64_t extent : tensor.shape()) shape += fmt::format("{}, ", extent);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   dtype.size == 1 ? '|' : '<', dtype.numpy, shape);
  const size_t before_header = kMagic.size() + kVersionBytes + 2;
  header.resize(kernels::round_up(before_header + header.size() + 1, kAlignment) - before_header,
                ' ');
  header.back() = '\n';
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return file.append(header).append(tensor.bytes());
}

bool is_tensor_file(const fs::path& path) {
  return extension_of(path) == ".npy" || extension_of(path) == ".pb" || is_npz_file(path);
}

Tensor read_tensor_file(const fs::path& path) {
  if (extension_of(path) == ".pb") return onnx_io::read_tensor_proto(path);
  const std::string bytes = read_file(path);
  return concerning(path.string(), [&] { return parse_npy(bytes); });
}

}  // namespace quantc::data
