#include "onnx/tensor_proto.h"

#include <fstream>
#include <map>

#include "onnx/tensor_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc {
namespace {

std::string read_external(const onnx::TensorProto& proto, size_t bytes, const fs::path& folder) {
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
  std::string data(bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(*offset))
           .read(data.data(), static_cast<std::streamsize>(bytes))) {
    fail_input("cannot read its external data {}", quote(path.string()));
  }
  return data;
}

}  // namespace

Tensor from_proto(const onnx::TensorProto& proto, const fs::path& folder,
                  Fingerprint& fingerprint) {
  const TensorType type{dtype_from_onnx(proto.data_type()),
                        {proto.dims().begin(), proto.dims().end()}};
  if (std::ranges::any_of(type.shape, [](int64_t extent) { return extent < 0; }))
    fail_input("it has a negative dimension");
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    const std::string data = read_external(proto, type.bytes(), folder);
    fingerprint.add(data);
    return {type, data};
  }
  if (proto.has_raw_data()) return {type, proto.raw_data()};
  if (type.dtype == DType::kF32)
    return Tensor::of<float>(type.shape, {proto.float_data().begin(), proto.float_data().end()});
  if (type.dtype == DType::kS64)
    return Tensor::of<int64_t>(type.shape, {proto.int64_data().begin(), proto.int64_data().end()});
  return Tensor::from_integers(type, {proto.int32_data().begin(), proto.int32_data().end()});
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

}  // namespace quantc
