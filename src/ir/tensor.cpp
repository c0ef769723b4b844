#include "ir/tensor.h"

#include <cstring>

#include "support/error.h"

namespace quantc::inline ir {
namespace {

/// Checked before anything is allocated: a damaged file may claim any shape.
const TensorType& sized_as(const TensorType& type, std::string_view bytes) {
  if (!is_static(type.shape) || type.bytes() != bytes.size()) {
    fail_input("its {} bytes of data do not match its type {}; the file is damaged", bytes.size(),
               to_string(type));
  }
  return type;
}

}  // namespace

Tensor::Tensor(TensorType type) : type_(std::move(type)) {
  if (!is_static(type_.shape)) fail_internal("a tensor of open shape {}", to_string(type_));
  count_ = static_cast<size_t>(type_.count());
  // Never empty, so that data() is never null.
  storage_ = std::make_shared<std::vector<std::byte>>(std::max<size_t>(type_.bytes(), 1));
}

Tensor::Tensor(const TensorType& type, std::string_view bytes) : Tensor(sized_as(type, bytes)) {
  if (dtype() == DType::kBool) {
    std::ranges::transform(bytes, static_cast<bool*>(data()), [](char byte) { return byte != 0; });
  } else if (!bytes.empty()) {
    std::memcpy(data(), bytes.data(), bytes.size());
  }
}

Tensor Tensor::from_integers(TensorType type, const std::vector<int64_t>& values) {
  if (type.count() != std::ssize(values)) {
    fail_input("its {} values do not match its type {}; the file is damaged", values.size(),
               to_string(type));
  }
  Tensor tensor(std::move(type));
  with_dtype(tensor.dtype(), [&]<class T>(T) {
    std::ranges::transform(values, tensor.mutable_values<T>().begin(),
                           [](int64_t value) { return static_cast<T>(value); });
  });
  return tensor;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != static_cast<int64_t>(count_)) {
    fail_internal("{} reshaped to {}", to_string(type_), to_string(shape));
  }
  Tensor view = *this;
  view.type_.shape = std::move(shape);
  return view;
}

void Tensor::expect_dtype(DType expected) const {
  if (dtype() != expected) fail_internal("{} read as {}", to_string(type_), info(expected).name);
}

}  // namespace quantc::inline ir
