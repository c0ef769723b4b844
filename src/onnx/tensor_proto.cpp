#include "onnx/tensor_proto.h"

#include <bit>
#include <cmath>
#include <fstream>
#include <limits>
#include <map>

#include "onnx/tensor_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::onnx_io {
namespace {

/// The file, at the start of the tensor's `bytes`, all of which it is known to hold.
std::ifstream open_external(const onnx::TensorProto& proto, size_t bytes, const fs::path& folder) {
  std::map<std::string, std::string> fields{{"offset", "0"}, {"length", std::to_string(bytes)}};
  for (const auto& entry : proto.external_data()) fields[entry.key()] = entry.value();
  // Judged by its text: model hubs' caches link each file to a store elsewhere.
  const fs::path location = fs::path(fields["location"]).lexically_normal();
  if (location.empty() || location.is_absolute() || *location.begin() == "..") {
    fail_input("its external data {} must lie in the model's folder", quote(fields["location"]));
  }
  const fs::path path = folder / location;
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error)
    fail_input("its external data {} is missing; copy it beside the model", quote(path.string()));
  const auto offset = parse_number<size_t>(fields["offset"]);
  if (!offset || parse_number<size_t>(fields["length"]) != bytes || *offset > size ||
      bytes > size - *offset) {
    fail_input("its external data {} is cut short or belongs to another model",
               quote(path.string()));
  }
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(*offset));
  return file;
}

/// Straight into the tensor, so that large weights are never held twice.
Tensor read_external(const onnx::TensorProto& proto, const TensorType& type,
                     const fs::path& folder) {
  std::ifstream file = open_external(proto, type.bytes(), folder);
  Tensor tensor(type);
  if (!file.read(static_cast<char*>(tensor.data()), static_cast<std::streamsize>(type.bytes())))
    fail_input("cannot read its external data");
  return type.dtype == DType::kBool ? tensor.clone() : tensor;  // which makes each byte 0 or 1
}

/// A type of the same size stands in for float64 and bfloat16, until they are converted.
DType stored_dtype(int code) {
  if (code == onnx::TensorProto::DOUBLE) return DType::kS64;
  return code == onnx::TensorProto::BFLOAT16 ? DType::kF16 : dtype_from_onnx(code);
}

template <class Field>
std::string_view bytes_of_field(const Field& field) {
  return {reinterpret_cast<const char*>(field.data()),
          static_cast<size_t>(field.size()) * sizeof *field.data()};
}

Tensor read_inline(const onnx::TensorProto& proto, const TensorType& type) {
  if (proto.has_raw_data()) return {type, proto.raw_data()};
  if (proto.data_type() == onnx::TensorProto::DOUBLE)
    return {type, bytes_of_field(proto.double_data())};
  if (type.dtype == DType::kF32) return {type, bytes_of_field(proto.float_data())};
  if (type.dtype == DType::kS64) return {type, bytes_of_field(proto.int64_data())};
  const auto& numbers = proto.int32_data();
  if (type.dtype == DType::kF16)
    return {type, bytes_of_field(std::vector<uint16_t>(numbers.begin(), numbers.end()))};
  return Tensor::from_integers(type, {numbers.begin(), numbers.end()});
}

template <class Stored, class Convert>
Tensor converted_to_float(const Tensor& stored, Convert convert) {
  Tensor tensor({DType::kF32, stored.shape()});
  std::ranges::transform(stored.values<Stored>(), tensor.mutable_values<float>().begin(), convert);
  return tensor;
}

float float_from_double_bits(int64_t bits) {
  const auto value = std::bit_cast<double>(bits);
  constexpr double kLargest = std::numeric_limits<float>::max();
  // A finite sentinel, such as the lowest double, stays finite.
  return static_cast<float>(std::isfinite(value) ? std::clamp(value, -kLargest, kLargest) : value);
}

}  // namespace

Tensor from_proto(const onnx::TensorProto& proto, const fs::path& folder,
                  Fingerprint& fingerprint) {
  const TensorType type{stored_dtype(proto.data_type()),
                        {proto.dims().begin(), proto.dims().end()}};
  if (std::ranges::any_of(type.shape, [](int64_t extent) { return extent < 0; }))
    fail_input("it has a negative dimension");
  const bool external = proto.data_location() == onnx::TensorProto::EXTERNAL;
  Tensor stored = external ? read_external(proto, type, folder) : read_inline(proto, type);
  if (external) fingerprint.add(stored.bytes());
  if (proto.data_type() == onnx::TensorProto::DOUBLE)
    return converted_to_float<int64_t>(stored, float_from_double_bits);
  if (proto.data_type() != onnx::TensorProto::BFLOAT16) return stored;
  return converted_to_float<Half>(
      stored, [](Half upper) { return std::bit_cast<float>(uint32_t{upper.bits} << 16); });
}

Tensor widened(Tensor tensor) {
  if (tensor.dtype() != DType::kF16) return tensor;
  return converted_to_float<Half>(tensor, [](Half value) { return static_cast<float>(value); });
}

void to_proto(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(info(tensor.dtype()).onnx_code);
  for (const int64_t extent : tensor.shape()) proto.add_dims(extent);
  proto.set_raw_data(tensor.bytes().data(), tensor.bytes().size());
}

Tensor read_tensor_proto(const fs::path& path) {
  const std::string bytes = read_file(path);
  return concerning(path.string(), [&] {
    onnx::TensorProto proto;
    if (!proto.ParseFromString(bytes) || !proto.has_data_type())
      fail_input("it is not an ONNX tensor, or it is cut short");
    Fingerprint unused;
    return from_proto(proto, path.parent_path(), unused);
  });
}

}  // namespace quantc::onnx_io
